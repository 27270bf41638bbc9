title: Naive Bayes against Logistic Regression

# To drop a question, delete its line. The autograder gives `points`, and a person `written_points`.
questions:
  - {id: 1a, points: 10, title: One email by hand, variables: [spam_posterior], public_share: 0}
  - {id: 1b, points: 28, title: Naive Bayes, classes: [NaiveBayes]}
  - {id: 2a, points: 20, title: Gradient descent, functions: [gradient_descent]}
  - {id: 3a, points: 12, title: Learning curves, variables: [curves]}
  - {id: 3b, points: 10, title: Their plot, functions: [plot_curves], all_or_nothing: true}
  - {id: 3c, points: 6, written_points: 4, title: Where they cross, variables: [crossing], public_share: 0}
  - {id: 4a, points: 7, title: How many examples, variables: [examples_needed], public_share: 0}
  - {id: 4b, points: 7, title: When they coincide, variables: [true_statements], public_share: 0}

packages: [numpy, pandas, matplotlib]  # that students' answers may import
reference: [model_comparison]  # modules in reference/
given: [LogisticRegression]  # whose code students get
files: [fixtures/inbox.py]  # that students get

rubrics:
  3c:
    - {points: -2, text: "Does not say why Naive Bayes learns faster"}
    - {points: -2, text: "Does not tie its higher final error to the dependent words"}
