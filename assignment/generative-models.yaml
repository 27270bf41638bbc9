title: Generative Models

# To drop a question, delete its line. Written and drawn parts earn no autograder points.
questions:
  - {id: 1a, points: 8, title: "Bayes' rule in log space", functions: [log_posterior]}
  - {id: 2a, points: 4, title: A Gaussian for each class, functions: [fit_gaussians]}
  - {id: 2b, points: 6, title: The posterior, functions: [posterior_1d]}
  - {id: 2c, points: 8, title: Where the decision changes, functions: [decision_points]}
  - {id: 3a, points: 6, title: Independent features, functions: [sample_diagonal]}
  - {id: 3b, points: 6, title: Correlated features, functions: [sample_full]}
  - {id: 4a, points: 4, title: Binary pixels, functions: [count_binary_parameters]}
  - {id: 4b, points: 4, title: Gaussian features, functions: [count_gda_parameters]}
  - {id: 5a, points: 4, title: From words to features, functions: [encode_emails]}
  - {id: 5b, points: 4, title: Smoothing, functions: [smoothed_frequencies]}
  - {id: 5c, points: 6, title: Training, functions: [fit_spam_filter]}
  - {id: 5d, points: 6, title: "Is it spam?", functions: [spam_probability]}
  - {id: 6a, points: 8, title: Three kinds of covariance, functions: [fit_gda]}
  - {id: 6b, points: 6, title: The log density, functions: [gaussian_log_density]}
  - {id: 6c, points: 6, title: The posterior, functions: [gda_posterior]}
  - {id: 6d, points: 8, title: The boundary, functions: [boundary_coefficients]}
  - {id: 7a, points: 6, title: The weights that the model implies, functions: [logistic_weights]}
  - {id: 7b, title: Learning curves}

parameters:
  alpha: 1  # the spam filter's default smoothing

hidden_results: after_published  # or after_due_date, visible, hidden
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
