self_names: [this]
operators: { "+": concat, "&&": and, "||": or, "!": not, "==": equal, "!=": unequal }
nodes:
  identifier this type_identifier scoped_type_identifier: name
  string_fragment multiline_string_fragment escape_sequence import_declaration modifiers: constant
  string_literal: string
  formal_parameter: { group: name }
  generic_type: { group: "0" }
  cast_expression array_creation_expression: { group: value }
  instanceof_expression update_expression: { test: "*" }
  field_access: { member: { object: object, name: field } }
  array_access: { index: { object: array, index: index } }
  method_invocation: { call: { object: object, callee: name, arguments: arguments/* } }
  object_creation_expression: { call: { callee: type, arguments: arguments/* @class_body } }
  variable_declarator resource: { assign: { target: name, value: value } }
  assignment_expression: { assign: { target: left, value: right } }
  binary_expression unary_expression: operation
  if_statement ternary_expression: { if: { condition: condition, then: consequence, otherwise: alternative } }
  enhanced_for_statement: { loop: { target: name, over: value, body: body } }
  for_statement while_statement do_statement: { loop: { body: "*" } }
  switch_expression: { switch: { subject: condition, cases: body/* } }
  catch_clause: handler
  method_declaration constructor_declaration: { function: { name: name, parameters: parameters/*, body: body } }
  lambda_expression: { function: { parameters: parameters, body: body } }
  return_statement: return
  throw_statement: throw
  break_statement continue_statement: jump
