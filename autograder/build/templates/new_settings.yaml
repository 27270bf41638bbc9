title: "{{ title }}"

# A question asks for `functions`, `classes` or `variables`, which reference/{{ module }}.py defines.
questions:
  - {id: 1a, points: 10, title: A first question, functions: [double]}

packages: [numpy, matplotlib]  # that students' answers may import
reference: [{{ module }}]
