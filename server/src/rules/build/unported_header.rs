//! The rule for a ported file whose own header is not. The language server makes its findings.

use crate::rules::Rule;

pub(crate) const UNPORTED_HEADER: Rule = Rule {
    name: "unported-header",
    summary: "A HIP file that includes a header of the project that is still CUDA",
    page: "\
The file is ported, and a header that it includes, directly or not, is not, or its port has not been
saved. hipcc will refuse the file as it is on the disk. The editor's listings do not show that, as
they come from a port in memory.

```cpp
#include <hip/hip_runtime.h>
#include \"check.cuh\"   // still calls cudaGetErrorString
```

The fix ports the file's headers. Other files that include them then need their port too. Only the
editor reports this rule: `cuhip check` reports the header's own findings.",
    check: |_, _| {},
};
