; What a name is known in. A scoped enumeration is a scope too, and a declaration is one for its
; parameters.

[
  (compound_statement)
  (for_statement)
  (if_statement)
  (while_statement)
  (lambda_expression)
  (catch_clause)
] @block

(field_declaration_list) @members

(template_declaration) @template
