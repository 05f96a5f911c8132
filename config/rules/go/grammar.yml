operators: { "+": concat, "&&": and, "||": or, "!": not, "==": equal, "!=": unequal, "&": keep, "*": keep, "<-": keep }
nodes:
  identifier: name
  interpreted_string_literal_content raw_string_literal_content escape_sequence import_declaration: constant
  interpreted_string_literal raw_string_literal: string
  parameter_declaration variadic_parameter_declaration: { group: name }
  type_assertion_expression type_conversion_expression slice_expression: { group: operand }
  composite_literal: { group: body }
  selector_expression: { member: { object: operand, name: field } }
  index_expression: { index: { object: operand, index: index } }
  call_expression: { call: { callee: function, arguments: arguments/* } }
  keyed_element: { named: { name: key, value: value } }
  short_var_declaration assignment_statement range_clause: { assign: { target: left, value: right } }
  var_spec const_spec: { assign: { target: name, value: value } }
  binary_expression unary_expression: operation
  if_statement: { if: { setup: initializer, condition: condition, then: consequence, otherwise: alternative } }
  for_statement: { loop: { body: "*" } }
  expression_switch_statement type_switch_statement select_statement:
    switch: { subject: initializer value, cases: "@expression_case @type_case @communication_case @default_case" }
  function_declaration method_declaration func_literal: { function: { name: name, parameters: parameters/*, body: body } }
  return_statement: return
  break_statement continue_statement: jump
