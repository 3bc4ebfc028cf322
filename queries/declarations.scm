; Every other declaration. The capture says what is declared. Its name is in the field `declarator`,
; inside any pointers, arrays, parameter lists and initialiser, or else in the field `name`.
;
; A pattern here or in the other files may only name kinds of nodes: see `syntax/captures.rs`.

[(declaration) (for_range_loop)] @variable

(field_declaration) @field

[(parameter_declaration) (optional_parameter_declaration)] @parameter

(enumerator) @enumerator

[(type_definition) (alias_declaration)] @type

; These declare a type only if they have a body.
[(struct_specifier) (class_specifier) (union_specifier) (enum_specifier)] @record
