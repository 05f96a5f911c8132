self_names: [self]
operators: { "+": concat, "&&": and, "||": or, "!": not, "==": equal, "!=": unequal, "*": keep }
nodes:
  identifier self scoped_identifier shorthand_field_identifier: name
  string_content escape_sequence use_declaration self_parameter: constant
  string_literal raw_string_literal: string
  attribute_item: decorator
  parameter: { group: pattern }
  reference_expression type_cast_expression: { group: value }
  generic_function: { group: function }
  match_arm: { group: value }
  block: { block: "*" }
  field_expression: { member: { object: value, name: field } }
  index_expression: { index: { object: "0", index: "1" } }
  call_expression: { call: { callee: function, arguments: arguments/* } }
  macro_invocation: { call: { callee: macro, arguments: "@token_tree/*" } }
  field_initializer: { named: { name: field, value: value } }
  let_declaration let_condition: { assign: { target: pattern, value: value } }
  const_item static_item: { assign: { target: name, value: value } }
  assignment_expression compound_assignment_expr: { assign: { target: left, value: right } }
  binary_expression unary_expression: operation
  if_expression: { if: { condition: condition, then: consequence, otherwise: alternative } }
  for_expression: { loop: { target: pattern, over: value, body: body } }
  while_expression loop_expression: { loop: { body: "*" } }
  match_expression: { switch: { subject: value, cases: body/*, binding: pattern/0/@identifier } }
  function_item closure_expression: { function: { name: name, parameters: parameters/*, body: body } }
  return_expression: return
  break_expression continue_expression: jump
