# earmark plan examples/files/tags.yaml
tags:
  pii:
    comment: Personal data
    allowed-values: [email, phone]
    target-types: [column]
  tier:
    allowed-values: [gold, silver, bronze]
  owner:
    any-value: true
objects:
  - namespace: shop
    tags:
      owner: Sales, Zürich
  - namespace: shop
    table: buyers
    tags: {tier: gold}
    columns:
      mail: {pii: email}
      phone: {pii: phone}
