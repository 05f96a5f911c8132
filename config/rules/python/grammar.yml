self_names: [self, cls]
operators: { "+": concat, "%": format, "/": keep, "|": keep, and: and, or: or, not: not, "==": equal, "!=": unequal }
loaders: [__import__]
nodes:
  identifier: name
  string_start string_content string_end import_statement import_from_statement: constant
  string concatenated_string: string
  decorator: decorator
  interpolation: { group: expression }
  typed_parameter: { group: "0" }
  list_comprehension set_comprehension dictionary_comprehension generator_expression:
    block: "@for_in_clause @if_clause body"
  attribute: { member: { object: object, name: attribute } }
  subscript: { index: { object: value, index: subscript } }
  call: { call: { callee: function, arguments: "@argument_list/* @generator_expression" } }
  keyword_argument: { named: { name: name, value: value } }
  pair: { named: { name: key, value: value } }
  assignment augmented_assignment for_in_clause: { assign: { target: left, value: right } }
  named_expression default_parameter typed_default_parameter: { assign: { target: name, value: value } }
  as_pattern: { assign: { target: alias, value: "0" } }
  binary_operator boolean_operator comparison_operator not_operator unary_operator: operation
  if_statement elif_clause: { if: { condition: condition, then: consequence, otherwise: alternative } }
  conditional_expression: { if: { condition: "1", then: "0", otherwise: "2" } }
  assert_statement: { assert: "0" }
  for_statement: { loop: { target: left, over: right, body: body alternative } }
  while_statement: { loop: { body: "*" } }
  match_statement: { switch: { subject: subject, cases: body/* } }
  except_clause: handler
  function_definition lambda: { function: { name: name, parameters: parameters/*, body: body } }
  return_statement: return
  raise_statement: throw
  break_statement continue_statement: jump
imports:
  - rule:
      kind: aliased_import
      all: [{ has: { field: name, pattern: $MODULE } }, { has: { field: alias, pattern: $NAME } }]
      inside: { kind: import_statement }
  - rule:
      kind: aliased_import
      all: [{ has: { field: name, pattern: $MEMBER } }, { has: { field: alias, pattern: $NAME } }]
      inside: &from { kind: import_from_statement, has: { field: module_name, pattern: $MODULE } }
  - rule:
      kind: dotted_name
      all: [{ pattern: $NAME }, { pattern: $MEMBER }, { inside: *from }]
      not: { nthChild: 1 }
