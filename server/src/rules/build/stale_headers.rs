//! The rule for a project with a single source. `crate::project` makes its findings.

use crate::rules::Rule;

pub(crate) const STALE_HEADERS: Rule = Rule {
    name: "stale-headers",
    summary: "A CUDA name or header that the generated headers do not translate yet",
    page: "\
The project keeps one source for both vendors, and the headers in `cuhip_include` translate just the
names that it used when they were written. This one is new, or the settings have changed, so the HIP
build will not know it.

```cpp
cudaMemsetAsync(sums, 0, bytes, stream);   // the project's first use of cudaMemsetAsync
```

The fix writes the headers anew, and so does `cuhip port . --write`.",
    check: |_, _| {},
};
