//! The file around the data. Users' text is in it only as Base64, so none can become markup.

use std::io::{self, BufWriter, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderWriter;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde::Serialize;
use sha2::{Digest, Sha256};

macro_rules! joined {
    ($($file:literal),*) => { concat!($(include_str!(concat!("../page/", $file))),*) };
}

const STYLE: &str = joined!("base.css", "overview.css", "model.css", "diagram.css");
/// The files share one scope, and only the last one acts.
const SCRIPT: &str = joined!(
    "dom.js",
    "format.js",
    "data.js",
    "route.js",
    "table.js",
    "scores.js",
    "overlap.js",
    "remarks.js",
    "overview.js",
    "spots.js",
    "diagram.js",
    "source.js",
    "viewport.js",
    "plot.js",
    "mutant.js",
    "explorer.js",
    "matrix.js",
    "tests.js",
    "model.js",
    "main.js"
);
/// Higher levels take much longer for little.
const COMPRESSION: Compression = Compression::new(2);
const BUFFER: usize = 1 << 16;

pub(crate) fn begin(out: &mut impl Write) -> io::Result<()> {
    let [style, script] = [STYLE, SCRIPT].map(|text| text.replace('\r', ""));
    let [style_hash, script_hash] = [&style, &script].map(|text| STANDARD.encode(Sha256::digest(text)));
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mutagrid</title>
<style>{style}</style>
<script type="module">{script}</script>
</head>
<body>
<main><p class="empty">Opening the report. If this stays, allow the page's script, or download the file and open it in a browser.</p></main>
"#
    )
}

/// An element that browsers pass over, and that the script unpacks when it needs it.
pub(crate) fn data(out: &mut impl Write, id: &str, value: &impl Serialize) -> io::Result<()> {
    write!(out, r#"<script type="text/plain" id="{id}">"#)?;
    let packer = ZlibEncoder::new(EncoderWriter::new(out, &STANDARD), COMPRESSION);
    let mut buffer = BufWriter::with_capacity(BUFFER, packer);
    serde_json::to_writer(&mut buffer, value)?;
    let out = buffer.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?.finish()?;
    writeln!(out, "</script>")
}

pub(crate) fn end(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "</body>\n</html>")?;
    out.flush()
}
