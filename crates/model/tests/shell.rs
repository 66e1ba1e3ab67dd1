//! Scripts, run by a real shell.

use std::process::Command;

use hullwright_model::Script;

#[test]
fn any_text_stays_text() {
    let pieces = [
        "EOF",
        "EOF_",
        "\n",
        "\n",
        "'",
        "\"",
        "$(echo no)",
        "`echo no`",
        "\\",
        " ",
        "*",
        ";",
        "é",
        "-n",
        "!",
        "~",
        "#",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let texts: Vec<String> = (0..150)
        .map(|_| (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect())
        .collect();

    let mut script = Script::new();
    let mut expected = String::new();
    for text in &texts {
        script
            .run(["printf", "<%s>", text])
            .set("value", text)
            .text(r#"printf '[%s]' "$value""#)
            .feed("cat", &format!("{text}\n"));
        expected += &format!("<{text}>[{text}]{text}\n");
    }
    let output = Command::new("sh").args(["-c", &script.render()]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
}

#[test]
fn a_script_does_not_show_what_it_holds() {
    assert!(!format!("{:?}", Script::new().set("token", "s3cret")).contains("s3cret"));
}

#[test]
fn a_flush_fails_with_the_disk_and_not_with_an_old_sync() {
    let flush = |sync: &'static str| {
        let script = Script::of(sync).with_flush().text("flush").render();
        let output = Command::new("sh").args(["-c", &script]).output().unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    };
    let flagless = "sync() { [ $# = 0 ] && echo all; }";
    assert_eq!(flush(flagless), (true, "all\n".into()));
    let failing = r#"sync() { case "$*" in *" /etc"*) echo error && return 1 ;; esac; }"#;
    assert_eq!(flush(failing), (false, "error\n".into()));
}
