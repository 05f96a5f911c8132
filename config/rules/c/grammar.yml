# Also for C++.
self_names: [this]
operators: { "+": concat, "&&": and, "||": or, "!": not, "==": equal, "!=": unequal, "<<": append }
nodes:
  identifier this qualified_identifier: name
  string_content escape_sequence raw_string_content raw_string_delimiter preproc_include sizeof_expression: constant
  string_literal raw_string_literal concatenated_string: string
  parameter_declaration optional_parameter_declaration array_declarator pointer_declarator: { group: declarator }
  cast_expression: { group: value }
  update_expression: { test: "*" }
  field_expression: { member: { object: argument, name: field } }
  subscript_expression: { index: { object: argument, index: index indices } }
  call_expression: { call: { callee: function, arguments: arguments/* } }
  init_declarator: { assign: { target: declarator, value: value } }
  assignment_expression: { assign: { target: left, value: right } }
  binary_expression unary_expression: operation
  if_statement conditional_expression: { if: { condition: condition, then: consequence, otherwise: alternative } }
  for_range_loop: { loop: { target: declarator, over: right, body: body } }
  for_statement while_statement do_statement: { loop: { body: "*" } }
  switch_statement: { switch: { subject: condition, cases: body/* } }
  catch_clause: handler
  function_definition lambda_expression:
    function:
      name: "@function_declarator/declarator declarator/@function_declarator/declarator"
      parameters: declarator/parameters/* declarator/@function_declarator/parameters/*
      body: body
  return_statement: return
  throw_statement goto_statement: throw
  break_statement continue_statement: jump
