title: Gaussians and Naive Bayes

# To drop a question, delete its line. The autograder gives `points`, and a person `written_points`.
questions:
  - {id: 1a, points: 6, written_points: 3, title: Scaling and shifting a Gaussian, functions: [affine_moments]}
  - {id: 1b, points: 6, written_points: 3, title: Standardizing, functions: [standardize]}
  - {id: 1c, points: 8, written_points: 2, title: Sampling from any Gaussian, functions: [sample_normal]}
  - {id: 2a, points: 8, written_points: 2, title: The mean of an affine map, functions: [affine_mean]}
  - {id: 2b, points: 10, written_points: 3, title: The covariance of an affine map, functions: [affine_covariance]}
  - {id: 3a, points: 4, title: Counting parameters, functions: [num_parameters]}
  - {id: 3b, written_points: 5, title: "Are pixels independent?"}
  - {id: 3c, points: 24, written_points: 2, title: Training by counting, functions: [estimate_log_probs]}
  - {id: 3d, points: 22, title: Classifying, functions: [log_likelihoods, predict]}
  - {id: 3e, points: 12, title: The test error, functions: [error_rate]}
  - {id: 3f, points: 6, written_points: 2, title: Adding the prior, functions: [estimate_log_prior, predict_map], optional: true}
  - {id: 3g, points: 6, written_points: 2, title: Drawing new digits, functions: [sample_images], optional: true, call_seconds: 20}
  - {id: 3h, points: 4, written_points: 2, title: Shuffling the pixels, functions: [permute_pixels], optional: true}

# The handout, the stubs, the solution and the checks all follow these.
parameters:
  smoothing: 0.7
  sample_mean: -5
  sample_variance: 7

hidden_results: after_published  # or after_due_date, visible, hidden
mistake_share: 0  # of its points that an answer with a catalogued mistake keeps

limits:
  call_seconds: 10
  memory_mb: 600

# policy:
#   late_penalty: {percent_per_day: 10, grace_minutes: 15}
#   submissions_per_day: 5

reference: [gaussian_transform, covariance_propagation, naive_bayes]  # modules in reference/
files:  # that students get
  - fixtures/digits.py
  - fixtures/draws.py
  - fixtures/inputs.py
  - fixtures/mnist.py
  - fixtures/mnist.npz
  - fixtures/mnist-credit.txt

# What markers take off the written points. Students do not get this.
rubrics:
  1a:
    - {points: -1, text: "The mean is wrong or missing"}
    - {points: -1, text: "The variance is wrong or missing"}
    - {points: -1, text: "States the result without deriving it"}
  1b:
    - {points: -1, text: "The scale a is wrong or missing"}
    - {points: -1, text: "The shift b is wrong or missing"}
    - {points: -1, text: "Shows no steps"}
  1c:
    - {points: -1, text: "The centre or the spread of the histogram is wrong"}
    - {points: -0.5, text: "Too few draws or bins to show the shape"}
  2a:
    - {points: -1, text: "The result is wrong: A applies to c too"}
    - {points: -1, text: "States the result without deriving it"}
  2b:
    - {points: -1, text: "The result is wrong: it keeps c, or misplaces a transpose"}
    - {points: -1, text: "States the result without deriving it"}
    - {points: -1, text: "Does not compare with the scalar case"}
  3b:
    - {points: -2, text: "Does not conclude that pixels depend on each other"}
    - {points: -1, text: "Argues from all images, not from those of one class"}
    - {points: -2, text: "The figure is missing, or does not bear on independence"}
  3c:
    - {points: -1, text: "Shows the logs, or the table of dark pixels"}
    - {points: -1, text: "Does not show all ten classes"}
  3f:
    - {points: -1, text: "Does not say that the error hardly changes"}
    - {points: -1, text: "Does not explain it by the nearly even prior or the size of the likelihoods"}
  3g:
    - {points: -1, text: "Shows no samples"}
    - {points: -1, text: "Does not tie the specks to the independence assumption"}
  3h:
    - {points: -0.5, text: "Shows no scrambled images"}
    - {points: -0.5, text: "Does not find the same error as before"}
    - {points: -1, text: "Does not conclude that the model ignores where pixels are"}
