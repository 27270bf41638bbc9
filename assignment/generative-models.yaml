title: Generative Models

# To drop a question, delete its line. The autograder gives `points`, and a person `written_points`.
questions:
  - {id: 1a, points: 8, title: "Bayes' rule in log space", functions: [log_posterior]}
  - {id: 2a, points: 4, title: A Gaussian for each class, functions: [fit_gaussians]}
  - {id: 2b, points: 6, title: The posterior, functions: [posterior_1d]}
  - {id: 2c, points: 8, written_points: 4, title: Where the decision changes, functions: [decision_points]}
  - {id: 3a, points: 6, written_points: 1, title: Independent features, functions: [sample_diagonal]}
  - {id: 3b, points: 6, written_points: 2, title: Correlated features, functions: [sample_full]}
  - {id: 4a, points: 4, title: Binary pixels, functions: [count_binary_parameters]}
  - {id: 4b, points: 4, title: Gaussian features, functions: [count_gda_parameters]}
  - {id: 5a, points: 4, title: From words to features, functions: [encode_emails]}
  - {id: 5b, points: 4, written_points: 3, title: Smoothing, functions: [smoothed_frequencies]}
  - {id: 5c, points: 6, title: Training, functions: [fit_spam_filter]}
  - {id: 5d, points: 6, written_points: 3, title: "Is it spam?", functions: [spam_probability]}
  - {id: 6a, points: 8, title: Three kinds of covariance, functions: [fit_gda]}
  - {id: 6b, points: 6, title: The log density, functions: [gaussian_log_density]}
  - {id: 6c, points: 6, title: The posterior, functions: [gda_posterior]}
  - {id: 6d, points: 8, written_points: 5, title: The boundary, functions: [boundary_coefficients]}
  - {id: 7a, points: 6, written_points: 3, title: The weights that the model implies, functions: [logistic_weights]}
  - {id: 7b, written_points: 4, title: Learning curves}

parameters:
  alpha: 1  # the spam filter's default smoothing

hidden_results: after_published  # or after_due_date, visible, hidden
mistake_share: 0  # of its points that an answer with a catalogued mistake keeps
packages: [numpy, scipy, matplotlib, tqdm]  # that students' functions may import

reference:  # modules in reference/
  [bayes_rule, one_feature, generative_story, parameter_counts, spam_filter, discriminant_analysis]
files:  # that students get
  - fixtures/clouds.py
  - fixtures/draws.py
  - fixtures/emails.py
  - fixtures/inputs.py
  - fixtures/iris.csv
  - fixtures/iris.py
  - fixtures/logistic.py
  - fixtures/pets.py

# What markers take off the written points. Students do not get this.
rubrics:
  2c:
    - {points: -1, text: "The figure lacks the densities or the posterior"}
    - {points: -1, text: "The figure lacks logistic regression"}
    - {points: -1, text: "Does not tie the two points to the unequal variances"}
    - {points: -1, text: "Does not tie the shift from the crossings to the prior"}
  3a:
    - {points: -0.5, text: "The clouds have the wrong place, spread or sizes"}
  3b:
    - {points: -1, text: "The figure is missing, or shows no tilt"}
    - {points: -1, text: "Does not argue from the correlation of length and weight"}
  5b:
    - {points: -1, text: "Does not find the uniform limit"}
    - {points: -1, text: "Names the wrong Beta prior, or none"}
    - {points: -1, text: "Does not derive the MAP estimate"}
  5d:
    - {points: -1, text: "Does not trace the 0 to the absent word that every spam email has"}
    - {points: -1, text: "Does not explain what a little smoothing changes"}
    - {points: -1, text: "Does not see that heavy smoothing leaves the prior"}
  6d:
    - {points: -1, text: "Q, w or b is wrong"}
    - {points: -2, text: "States the coefficients without deriving them"}
    - {points: -1, text: "A boundary is missing from the figure, or wrong"}
    - {points: -1, text: "Does not name the line and the circle"}
  7a:
    - {points: -1, text: "Does not show that the quadratic terms cancel"}
    - {points: -1, text: "w or b is wrong"}
    - {points: -1, text: "Does not get from the log odds to the sigmoid"}
  7b:
    - {points: -1, text: "The curves are missing, or not averaged over training sets"}
    - {points: -1, text: "Does not say which model wins where"}
    - {points: -1, text: "Does not explain the lead of Naive Bayes on little data"}
    - {points: -1, text: "Does not explain its limit by the correlated features"}
