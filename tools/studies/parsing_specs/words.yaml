# About the least that a lexer can do.
rules:
  - {token: space, regex: '\s+', skip: true}
  - {token: word, regex: '\w+'}
  - {token: sign, regex: '[^\s\w]'}
