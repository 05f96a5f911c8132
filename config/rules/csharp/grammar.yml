self_names: [this]
operators: { "+": concat, "&&": and, "||": or, "!": not, "==": equal, "!=": unequal, "??": keep }
nodes:
  identifier this predefined_type qualified_name: name
  string_literal_content string_content escape_sequence interpolation_start interpolation_quote interpolation_brace: constant
  raw_string_start raw_string_content raw_string_end using_directive attribute_list: constant
  string_literal verbatim_string_literal raw_string_literal interpolated_string_expression: string
  interpolation: { group: "1" }
  parameter declaration_expression: { group: name }
  generic_name: { group: "0" }
  cast_expression: { group: value }
  as_expression: { group: left }
  is_expression is_pattern_expression: { test: "*" }
  member_access_expression: { member: { object: expression, name: name } }
  conditional_access_expression: { member: { object: condition, name: "@member_binding_expression/name" } }
  element_access_expression: { index: { object: expression, index: subscript/* } }
  invocation_expression: { call: { callee: function, arguments: arguments/* } }
  object_creation_expression: { call: { callee: type, arguments: arguments/* initializer } }
  argument: { named: { name: name, value: "-1" } }
  variable_declarator: { assign: { target: "0", value: "-1" } }
  assignment_expression: { assign: { target: left, value: right } }
  binary_expression prefix_unary_expression: operation
  if_statement conditional_expression: { if: { condition: condition, then: consequence, otherwise: alternative } }
  foreach_statement: { loop: { target: left, over: right, body: body } }
  for_statement while_statement do_statement: { loop: { body: "*" } }
  switch_statement: { switch: { subject: value, cases: body/* } }
  switch_expression: { switch: { subject: "0", cases: "@switch_expression_arm" } }
  catch_clause: handler
  method_declaration constructor_declaration local_function_statement:
    function: { name: name, parameters: parameters/*, body: body }
  implicit_parameter: name
  lambda_expression: { function: { parameters: parameters/* @implicit_parameter, body: body } }
  return_statement arrow_expression_clause: return
  throw_statement throw_expression: throw
  break_statement continue_statement: jump
