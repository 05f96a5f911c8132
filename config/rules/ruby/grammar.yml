self_names: [self]
operators: { "+": concat, "&&": and, "||": or, "!": not, "==": equal, "!=": unequal, "%": format, "<<": append, and: and, or: or, not: not }
nodes:
  identifier constant self instance_variable class_variable global_variable scope_resolution: name
  string_content escape_sequence heredoc_content heredoc_end: constant
  string chained_string subshell heredoc_body simple_symbol: string
  body_statement block_body then else begin: { block: "*" }
  element_reference: { index: { object: object, index: "1" } }
  call: { call: { object: receiver, callee: method, arguments: arguments/* block } }
  pair: { named: { name: key, value: value } }
  assignment operator_assignment: { assign: { target: left, value: right } }
  optional_parameter keyword_parameter: { assign: { target: name, value: value } }
  binary unary: operation
  if elsif conditional: { if: { condition: condition, then: consequence, otherwise: alternative } }
  unless: { if: { condition: condition, then: alternative, otherwise: consequence } }
  if_modifier: { if: { condition: condition, then: body } }
  unless_modifier: { if: { condition: condition, then: "", otherwise: body } }
  for: { loop: { target: pattern, over: value, body: body } }
  while until while_modifier until_modifier: { loop: { body: "*" } }
  case case_match: { switch: { subject: value, cases: "@when @in_clause @else" } }
  rescue: handler
  method singleton_method lambda block do_block: { function: { name: name, parameters: parameters/*, body: body } }
  return: return
  break next: jump
