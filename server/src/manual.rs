//! The rules' pages as files, which an editor can show or link to with no network.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pulldown_cmark::{Options, Parser, html};

use crate::rules::Rule;

/// Enough to read a page by, in a light or a dark browser.
const STYLE: &str = ":root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
pre { padding: 0.75rem; overflow-x: auto; background: #8882 }
th, td { padding: 0 0.75rem; text-align: left }";

/// The page of a rule, written under the cache folder if it is not there yet.
pub fn rule_page(cache: &Path, rule: &Rule) -> io::Result<PathBuf> {
    write(cache, &format!("{}.md", rule.name), &rule.markdown(1))
}

/// The same page for a browser.
pub(crate) fn html_page(cache: &Path, rule: &Rule) -> io::Result<PathBuf> {
    let name = rule.name;
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <title>{name}</title>\n<style>\n{STYLE}\n</style>\n"
    );
    html::push_html(&mut page, Parser::new_ext(&rule.markdown(1), Options::ENABLE_TABLES));
    write(cache, &format!("{name}.html"), &page)
}

fn write(cache: &Path, name: &str, page: &str) -> io::Result<PathBuf> {
    let folder = cache.join("rules").join(env!("CARGO_PKG_VERSION"));
    let path = folder.join(name);
    if std::fs::read(&path).is_ok_and(|old| old == page.as_bytes()) {
        return Ok(path);
    }
    // Another server may be reading it, so it appears whole.
    std::fs::create_dir_all(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(page.as_bytes())?;
    file.persist(&path)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_written_and_a_stale_one_replaced() {
        let cache = tempfile::tempdir().unwrap();
        let rule = Rule::named("cuda-name").unwrap();
        std::fs::write(rule_page(cache.path(), rule).unwrap(), "stale").unwrap();
        let page = std::fs::read_to_string(rule_page(cache.path(), rule).unwrap()).unwrap();
        assert!(page.starts_with("# cuda-name\n") && page.contains(rule.page), "{page}");
    }
}
