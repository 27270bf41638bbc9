title: Gaussians and Naive Bayes

# To drop a question, delete its line. Written and drawn parts earn no autograder points.
questions:
  - {id: 1a, points: 6, title: Scaling and shifting a Gaussian, functions: [affine_moments]}
  - {id: 1b, points: 6, title: Standardizing, functions: [standardize]}
  - {id: 1c, points: 8, title: Sampling from any Gaussian, functions: [sample_normal]}
  - {id: 2a, points: 8, title: The mean of an affine map, functions: [affine_mean]}
  - {id: 2b, points: 10, title: The covariance of an affine map, functions: [affine_covariance]}
  - {id: 3a, points: 4, title: Counting parameters, functions: [num_parameters]}
  - {id: 3b, title: "Are pixels independent?"}
  - {id: 3c, points: 24, title: Training by counting, functions: [estimate_log_probs]}
  - {id: 3d, points: 22, title: Classifying, functions: [log_likelihoods, predict]}
  - {id: 3e, points: 12, title: The test error, functions: [error_rate]}
  - {id: 3f, points: 6, title: Adding the prior, functions: [estimate_log_prior, predict_map], optional: true}
  - {id: 3g, points: 6, title: Drawing new digits, functions: [sample_images], optional: true, call_seconds: 20}
  - {id: 3h, points: 4, title: Shuffling the pixels, functions: [permute_pixels], optional: true}

# The handout, the stubs, the solution and the checks all follow these.
parameters:
  smoothing: 0.7
  sample_mean: -5
  sample_variance: 7

hidden_results: after_published  # or after_due_date, visible, hidden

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
