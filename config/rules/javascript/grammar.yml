# Also for TypeScript and TSX.
self_names: [this]
operators: { "+": concat, "&&": and, "||": or, "!": not, "==": equal, "!=": unequal, "===": equal, "!==": unequal, "??": keep }
loaders: [require, import]
nodes:
  identifier this import shorthand_property_identifier shorthand_property_identifier_pattern: name
  string_fragment escape_sequence regex import_statement type_annotation type_arguments: constant
  string template_string: string
  decorator: decorator
  required_parameter optional_parameter: { group: pattern }
  as_expression satisfies_expression: { group: "0" }
  sequence_expression: { block: "*" }
  update_expression: { test: "*" }
  member_expression: { member: { object: object, name: property } }
  subscript_expression: { index: { object: object, index: index } }
  call_expression: { call: { callee: function, arguments: "@arguments/* @template_string" } }
  new_expression: { call: { callee: constructor, arguments: arguments/* } }
  pair pair_pattern: { named: { name: key, value: value } }
  variable_declarator: { assign: { target: name, value: value } }
  assignment_expression augmented_assignment_expression assignment_pattern object_assignment_pattern:
    assign: { target: left, value: right }
  binary_expression unary_expression: operation
  if_statement ternary_expression: { if: { condition: condition, then: consequence, otherwise: alternative } }
  for_in_statement: { loop: { target: left, over: right, body: body } }
  for_statement while_statement do_statement: { loop: { body: "*" } }
  switch_statement: { switch: { subject: value, cases: body/* } }
  catch_clause: handler
  function_declaration function_expression generator_function generator_function_declaration arrow_function method_definition:
    function: { name: name, parameters: parameters/* parameter, body: body }
  return_statement: return
  throw_statement: throw
  break_statement continue_statement: jump
imports:
  - rule:
      kind: variable_declarator
      all:
        - has: &local { field: name, kind: identifier, pattern: $NAME }
        - has: { field: value, any: [{ pattern: require($MODULE) }, { pattern: require($MODULE).$MEMBER }] }
  - rule:
      kind: shorthand_property_identifier_pattern
      all: [{ pattern: $NAME }, { pattern: $MEMBER }]
      inside: &required { inside: { kind: variable_declarator, has: { field: value, pattern: require($MODULE) } } }
  - rule:
      kind: pair_pattern
      all: [{ has: { field: key, pattern: $MEMBER } }, { has: { field: value, pattern: $NAME } }]
      inside: *required
  - rule:
      kind: import_specifier
      has: { field: name, pattern: $MEMBER }
      any: [{ has: { field: alias, pattern: $NAME } }, { has: *local }]
      inside: &imported { stopBy: end, kind: import_statement, has: { field: source, pattern: $MODULE } }
  - rule:
      any: [{ kind: import_clause }, { kind: namespace_import }]
      has: { kind: identifier, pattern: $NAME }
      inside: *imported
