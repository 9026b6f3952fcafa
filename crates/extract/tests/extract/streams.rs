use crate::{Response, of_type};

const MASTER: &str = "#EXTM3U\n#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID=\"lo\",URI=\"/lo-da\"\n\
    #EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID=\"hi\",NAME=\"a,b\",URI=\"/da\"\n#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID=\"s\",URI=\"/sub\"\n\
    #EXT-X-STREAM-INF:AVERAGE-BANDWIDTH=1,BANDWIDTH=900,AUDIO=\"hi\",SUBTITLES=\"s\"\n/hi\n\
    #EXT-X-STREAM-INF:BANDWIDTH=80,AUDIO=\"lo\"\n/lo\n#EXT-X-I-FRAME-STREAM-INF:BANDWIDTH=9999,URI=\"/if\"";

#[test]
fn hls_and_plain_playlists() {
    of_type("audio/x-mpegurl").check(&[
        (MASTER, "E:/da E:/sub E:/hi"),
        (
            "#EXTM3U\r\n#EXT-X-DEFINE:NAME=\"v\",VALUE=\"x\"\r\n#EXT-X-KEY:METHOD=AES-128,URI=\"k\"\r\n#EXT-X-MAP:URI=\"i\"\r\n\
             #EXTINF:4,\r\n{$v}1\r\n#EXT-X-GAP\r\n#EXTINF:4,\r\n2\r\n#EXTINF:4,\r\n3",
            "E:/d/k E:/d/i E:/d/x1 E:/d/3",
        ),
        ("# list\nmy song.mp3\nC:\\a.mp3\nhttp://b.test/radio", "E:/d/my%20song.mp3 E:http://b.test/radio"),
        ("[playlist]\nFile1=/a.mp3\nTitle1=b.mp3", "E:/a.mp3"),
    ]);
    let untidy = b"\xef\xbb\xbf\n#EXTM3U\n#EXT-X-VERSION:3\n#EXTINF:4,caf\xe9\n1\n#EXTINF:4,\n2";
    assert_eq!(of_type("audio/x-mpegurl").urls(untidy), "E:/d/1 E:/d/2");
    Response { all_renditions: true, ..of_type("text/plain") }
        .check(&[(MASTER, "E:/lo-da E:/da E:/sub E:/hi E:/lo E:/if")]);
}

fn manifest(attributes: &str, set: &str) -> String {
    format!(
        "<MPD {attributes}><BaseURL>/m/</BaseURL><Period><AdaptationSet>{set}</AdaptationSet></Period></MPD>"
    )
}

#[test]
fn dash() {
    let two = "<SegmentTemplate initialization='$RepresentationID$/i' media='$RepresentationID$/$Number%03d$' duration='4'/>\
        <Representation id='hd' bandwidth='9'/><Representation id='sd' bandwidth='1'/>";
    let timeline = "<Representation><SegmentTemplate media='$Time$' timescale='10'><SegmentTimeline>\
        <S t='5' d='10' r='1'/><S d='20' r='-1'/></SegmentTimeline></SegmentTemplate></Representation>";
    let list = "<Representation><BaseURL>r/</BaseURL><SegmentList><Initialization sourceURL='i'/><SegmentURL media='1'/>\
        </SegmentList></Representation>";
    let file = "<Representation><BaseURL>da.vtt</BaseURL></Representation>";
    let fixed = |set| manifest("mediaPresentationDuration='P0Y0M0DT0H0M6.0S'", set);
    let live = manifest(
        "type='dynamic' availabilityStartTime='2020-01-01T00:00:00Z' timeShiftBufferDepth='PT10S'",
        two,
    );
    let response = Response {
        headers: &[("Date", b"Wed, 01 Jan 2020 01:00:01 GMT")],
        ..of_type("application/dash+xml")
    };
    response.check(&[
        (&fixed(two), "E:/m/hd/i E:/m/hd/001 E:/m/hd/002"),
        (&fixed(timeline), "E:/m/5 E:/m/15 E:/m/25 E:/m/45"),
        (&fixed(list), "E:/m/r/i E:/m/r/1"),
        (&fixed(file), "E:/m/da.vtt"),
        (&live, "E:/m/hd/i E:/m/hd/899 E:/m/hd/900"),
    ]);
    assert_eq!(Response { all_renditions: true, ..response }.extract(fixed(two)).links.len(), 6);

    let endless = response.extract(manifest("mediaPresentationDuration='P9000D'", two));
    assert_eq!((endless.links.len(), &endless.notes[..]), (100_000, &["too-many-segments"][..]));
}

#[test]
fn windows_medias_lists_have_the_label_of_its_films() {
    of_type("video/x-ms-asf").check(&[
        ("<asx version='3.0'><entry><ref href='/a.wma'/></entry></asx>", "E:/a.wma"),
        ("[Reference]\r\nRef1=http://b.test/a?x=1", "E:http://b.test/a?x=1"),
    ]);
}

#[test]
fn a_live_window_is_marked() {
    let notes = |end: &str| {
        of_type("audio/mpegurl")
            .extract(format!("#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n1.ts\n{end}"))
            .notes
    };
    assert_eq!([notes(""), notes("#EXT-X-ENDLIST")], [vec!["live-sample"], vec![]]);
}
