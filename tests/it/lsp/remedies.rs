//! A compile that fails offers the action that mends it.

use serde_json::json;

use super::client::Setup;
use super::{assert_has, assert_lacks};
use crate::support::{folder_with, script, tool};

const TEXT: &str = "__global__ void k(int* p) { *p = VALUE; }\n";

#[test]
fn nvcc_is_installed_from_the_editor_once_the_user_agrees() {
    // Stands in for pip's download, with the wheels that the tests have installed already.
    let home = folder_with(&[("bin/unused", "")]);
    let wheels = tool("CUHIP_TEST_NVCC13").ancestors().nth(3).unwrap().to_owned();
    let pip = format!(
        "[ \"$3\" = --version ] || {{ mkdir \"$7\" && ln -s '{}' \"$7\"; }}",
        wheels.display()
    );
    script(&home.path().join("bin/python3"), &pip);
    let mut client = (Setup::new(&[("a.cu", TEXT)]).plugin())
        .option("targets", json!(["sm_80"]))
        .option("flags", json!(["-DVALUE=77"]))
        .variable("XDG_DATA_HOME", home.path())
        .variable("CUHIP_NVCC", home.path().join("cuhip/cuda/nvidia/cu13/bin/nvcc"))
        .variable("PATH", format!("{}/bin:/usr/bin:/bin", home.path().display()))
        .start();
    client.open("a.cu");
    let hover = client.settled_hover("a.cu", "k(");
    assert_has(
        &hover,
        &["nvcc was not found", "(command:cuhip.installNvcc", "(command:cuhip.openSettings"],
    );
    assert_lacks(&hover, &["cuhip toolchain"]);
    client.answers = vec!["Cancel", "Accept"];
    client.take("a.cu", "|k(", "Install nvcc");
    assert!(!home.path().join("cuhip/cuda").exists());
    client.take("a.cu", "|k(", "Install nvcc");
    assert_has(&client.sent("window/showMessageRequest")[0]["message"].to_string(), &["licence"]);
    assert_has(&client.settled_hover("a.cu", "k("), &["0x4d"]);
}

#[test]
fn a_missing_macro_leads_to_the_flags_and_to_where_they_go() {
    let mut client = Setup::new(&[("a.cu", TEXT)]).compiling().plugin().start();
    client.open("a.cu");
    client.settled_hover("a.cu", "k(");
    client.take("a.cu", "|k(", "Add flags");
    client.told(0, "window/showDocument", |it| it["uri"].as_str().unwrap().ends_with("cuhip.toml"));
    let more = "nvcc_flags = ['-DVALUE=0x111']\nhipcc_flags = ['-DVALUE=0x222']\n";
    std::fs::write(client.path("cuhip.toml"), client.on_disk("cuhip.toml") + more).unwrap();
    let hover = client.settled_hover("a.cu", "k(");
    assert_has(super::fence(&hover, "nvsass"), &["0x111"]);
    assert_has(super::fence(&hover, "amdgcn"), &["0x222"]);

    // Only the user's own setting passes an option that is not known to be harmless.
    let option = ["-mllvm", "-amdgpu-enable-vopd=false"];
    client.configure(json!({"hipcc_flags": option, "user_flags": ["-mllvm", "-amdgpu-scalarize-global-loads=false"]}));
    let shown = |client: &mut super::client::Client| {
        client.command("cuhip.showFlags", "a.cu", "k(", json!({})).to_string()
    };
    let flags = client.until(shown, |flags| flags.contains("your own flags"));
    assert_has(
        &flags,
        &[
            "hipcc: -mllvm -amdgpu-scalarize-global-loads=false\\n",
            "dropped: -mllvm -amdgpu-enable-vopd",
        ],
    );
}

#[test]
fn an_untrusted_folder_offers_trust() {
    let setup = Setup::new(&[("a.cu", TEXT)]).plugin().option("trusted", json!(false));
    let mut client = setup.option("targets", json!(["sm_80"])).start();
    client.open("a.cu");
    assert_has(&client.hover("a.cu", "k("), &["[Trust this folder](command:cuhip.trust"]);
}
