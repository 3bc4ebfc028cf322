; Functions with a body. `__global__` and its kin are not in the tree: they are read from the tokens
; before the name.

(function_definition) @definition
