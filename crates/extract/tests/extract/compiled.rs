use std::io::{Cursor, Write};

use lopdf::{Document, EncryptionState, EncryptionVersion, Object, Permissions, dictionary};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::{listed, of_type, zlib};

fn object_stream(content: &[u8], first: usize) -> Vec<u8> {
    let header = format!("%PDF-1.5\n9 0 obj<</Type/ObjStm/First {first}/Filter/FlateDecode>>stream\n");
    [header.as_bytes(), &zlib(content), b"\nendstream endobj"].concat()
}

#[test]
fn pdf_actions() {
    let pdf = of_type("application/pdf");
    pdf.check(&[
        ("%PDF-1.4\n1 0 obj<</Annots[<</Rect[0 .5]/A<</S/URI/URI(http://b.test/\\(a\\)(b)\\143\\\nd)>>>>]>>", "L:http://b.test/(a)(b)cd"),
        ("%PDF-1.4\n1 0 obj<</UR#49 2 0 R>>endobj 2 0 obj<2f61 2f62 2f6364>endobj", "L:/a/b/cd"),
        ("%PDF-1.4\n1 0 obj<</S/GoToR/F<</F(b.pdf)>>>>endobj 2 0 obj<</URI(www.b.test)>>", "L:/d/b.pdf L:http://www.b.test/"),
        ("%PDF-1.4\n1 0 obj<</URI<</Base(http://b.test/x/)>>>>endobj 2 0 obj<</URI(a.html)>>", "L:http://b.test/x/a.html"),
        ("%PDF-1.4\n1 0 obj<</URI(/old.html)>>endobj 1 0 obj<</URI(/new.html)>>endobj 2 0 obj<</URI(/cut", "L:/new.html"),
        ("%PDF-1.4\n1 0 obj<</T(open>>endobj 2 0 obj % note\n<</URI(/1/2obj.html)>>endobj", "L:/1/2obj.html"),
        ("%PDF-1.4\n1 0 obj<<>>stream\n2 0 obj<</URI(/no.html)>>\nendstream 3 0 obj<</URI(mailto:a@b.test)>>", ""),
    ]);
    assert_eq!(pdf.urls(object_stream(b"1 0 2 4 <<>><</URI(/packed.html)>>", 8)), "L:/packed.html");
    let huge =
        pdf.extract(format!("%PDF-1.4\n1 0 obj<</T({})>> 2 0 obj<</URI(/a.html)>>", " ".repeat(3 << 20)));
    assert_eq!((listed(&huge).as_str(), &huge.notes[..]), ("L:/a.html", &["pdf-too-large"][..]));
    assert_eq!(pdf.extract(object_stream(&vec![0; 9 << 20], 0)).notes, ["pdf-too-large"]);
}

#[test]
fn a_pdf_is_decrypted_unless_it_needs_a_password() {
    for (user_password, wanted, notes) in
        [("", "L:http://b.test/", &[][..]), ("secret", "", &["pdf-encrypted"])]
    {
        let mut document = Document::with_version("1.5");
        document.add_object(dictionary! { "S" => "URI", "URI" => Object::string_literal("http://b.test/") });
        document.trailer.set("ID", vec![Object::string_literal("one"), Object::string_literal("two")]);
        let permissions = Permissions::all();
        let version = EncryptionVersion::V2 {
            document: &document,
            owner_password: "owner",
            user_password,
            key_length: 128,
            permissions,
        };
        document.encrypt(&EncryptionState::try_from(version).unwrap()).unwrap();
        let mut file = Vec::new();
        document.save_to(&mut file).unwrap();
        let extracted = of_type("").extract(file);
        assert_eq!((listed(&extracted).as_str(), &extracted.notes[..]), (wanted, notes));
    }
}

fn package(name: &str, content: &str) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [("mimetype", ""), (name, content)] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn packages() {
    let cases = [
        (
            "doc.kml",
            "<kml><href>http://b.test/a.png</href><href>files/b.png</href></kml>",
            "G:http://b.test/a.png",
        ),
        (
            "word/_rels/document.xml.rels",
            "<R><R Type='x/hyperlink' Target='http://b.test/?a&amp;b' TargetMode='External'/><R Target='media/a.png'/>\
             <R Type='x/image' Target='/i.png' TargetMode='External'/><R Target='file:///c:/a.doc' TargetMode='External'/></R>",
            "L:http://b.test/?a&b E:/i.png",
        ),
        (
            "word/document.xml",
            "<d><w:instrText>HYPERLINK \"http://b.</w:instrText><w:instrText>test/\"</w:instrText></d>",
            "L:http://b.test/",
        ),
        (
            "xl/worksheets/1.xml",
            "<d><f>HYPERLINK(\"http://b.test/\")</f><f>HYPERLINK(\"http://b.test/a\"&amp;A1)</f></d>",
            "L:http://b.test/",
        ),
        (
            "content.xml",
            "<d><text:a xlink:href='../b.odt'/><draw:image xlink:href='Pictures/a.png'/></d>",
            "L:/d/b.odt",
        ),
        ("OEBPS/1.xhtml", "<html><a href='2.xhtml'/><a href='http://b.test/'/></html>", "L:http://b.test/"),
    ];
    for (name, content, wanted) in cases {
        assert_eq!(of_type("application/octet-stream").urls(package(name, content)), wanted, "{name}");
    }
    let whole = package("content.xml", "<d/>");
    assert_eq!(of_type("").extract(&whole[..whole.len() / 2]).notes, ["corrupt-zip"]);
}

#[test]
fn a_zip_bomb_stops_at_the_limit() {
    let bomb = package("word/document.xml", &" ".repeat(messor_extract::MAX_BODY + 1));
    assert_eq!(of_type("").extract(bomb).notes, ["zip-too-large"]);
}

#[test]
fn old_office_files_and_glb() {
    let wide: Vec<u8> = "http://b.test/a\0".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        of_type("").urls([&b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"[..], &wide].concat()),
        "G:http://b.test/a"
    );
    assert_eq!(
        of_type("").urls(r#"{\rtf1{\field{\*\fldinst HYPERLINK "http://b.test/"}}}"#),
        "L:http://b.test/"
    );
    let glb = b"glTF\x02\0\0\0\0\0\0\0\x0b\0\0\0JSON{\"uri\":\"a\"}{\"uri\":\"binary\"}";
    assert_eq!(of_type("").urls(glb), "E:/d/a");
}

#[test]
fn urls_printed_in_a_pdf() {
    let pdf = |streams: &[&str]| {
        let objects = streams
            .iter()
            .enumerate()
            .map(|(n, text)| format!("{} 0 obj<<>>stream\n{text}\nendstream endobj\n", n + 1));
        of_type("application/pdf").urls(format!("%PDF-1.4\n{}", objects.collect::<String>()))
    };
    assert_eq!(
        pdf(&["BT [(see)-300(ht)20(tp://b.test/a\\056html)-300(now)]TJ 0 -12 Td (next)Tj ET"]),
        "G:http://b.test/a.html"
    );
    let codes: String = "http://c.test/x".bytes().map(|letter| format!("{:04x}", letter - 29)).collect();
    let map = "begincmap 1 beginbfrange\n<0003> <0060> <0020>\nendbfrange";
    assert_eq!(pdf(&[&format!("BT <{codes}> Tj ET"), map]), "G:http://c.test/x");
}

#[test]
fn programs_and_scenes() {
    assert_eq!(
        of_type("application/wasm").urls(b"\0asm\x01\0\0\0\x05maps/one.png\0src/lib.rs\0http://b.test/x\0"),
        "G:/d/maps/one.png G:http://b.test/x"
    );
    let named = |path| crate::Response { path, ..of_type("application/octet-stream") };
    assert_eq!(named("/s/a.obj").urls("mtllib old house.mtl\nv 0 0 0"), "E:/s/old%20house.mtl");
    assert_eq!(
        named("/s/a.mtl").urls("newmtl a\nmap_Kd wall.jpg\nbump -bm 0.5 b.png"),
        "E:/s/wall.jpg E:/s/b.png"
    );
}
