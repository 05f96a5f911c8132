self_names: [$this, self, static]
operators: { ".": concat, "&&": and, and: and, "||": or, or: or, "!": not, "??": keep, "==": equal, "===": equal, "!=": unequal, "!==": unequal }
nodes:
  variable_name name qualified_name relative_scope: name
  string_content escape_sequence namespace_use_declaration: constant
  string encapsed_string heredoc_body shell_command_expression: string
  heredoc cast_expression: { group: value }
  simple_parameter variadic_parameter property_promotion_parameter: { group: name }
  array_element_initializer: { group: "-1" }
  update_expression: { test: "*" }
  member_access_expression nullsafe_member_access_expression: { member: { object: object, name: name } }
  scoped_property_access_expression class_constant_access_expression: { member: { object: "0", name: "1" } }
  subscript_expression: { index: { object: "0", index: "1" } }
  function_call_expression: { call: { callee: function, arguments: arguments/* } }
  member_call_expression nullsafe_member_call_expression scoped_call_expression:
    call: { object: object scope, callee: name, arguments: arguments/* }
  object_creation_expression: { call: { callee: "0", arguments: "@arguments/*" } }
  argument: { named: { name: name, value: "-1" } }
  assignment_expression augmented_assignment_expression reference_assignment_expression:
    assign: { target: left, value: right }
  binary_expression unary_op_expression: operation
  if_statement else_if_clause conditional_expression: { if: { condition: condition, then: body, otherwise: alternative } }
  foreach_statement: { loop: { target: "1", over: "0", body: "-1" } }
  for_statement while_statement do_statement: { loop: { body: "*" } }
  switch_statement match_expression: { switch: { subject: condition, cases: body/* } }
  catch_clause: handler
  function_definition method_declaration anonymous_function arrow_function:
    function: { name: name, parameters: parameters/*, body: body }
  return_statement: return
  throw_expression exit_statement: throw
  break_statement continue_statement: jump
