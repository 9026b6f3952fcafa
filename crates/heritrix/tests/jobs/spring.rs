//! The file as Spring reads it, and as people save it.

use crate::{LIBRARY, convert, convert_files, document, job, library_with};

#[test]
fn encodings_and_line_ends_change_nothing() {
    let utf_16 = format!("\u{feff}{}", LIBRARY.replace("UTF-8", "UTF-16"));
    let variants: [Vec<u8>; 4] = [
        format!("\u{feff}{}", LIBRARY.replace('\n', "\r\n")).into(),
        format!("  {}", LIBRARY.replace('\n', "\r")).into(),
        LIBRARY.replace("UTF-8", "ISO-8859-1").chars().map(|character| character as u8).collect(),
        utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let clean = convert(LIBRARY).unwrap().notes(&["Câmaras"]).text;
    for bytes in variants {
        assert_eq!(convert(bytes).unwrap().text, clean);
    }
}

#[test]
fn a_file_that_is_no_job_is_refused_with_its_line() {
    let deep =
        document(&("<bean>".to_owned() + &"<list>".repeat(20_000) + &"</list>".repeat(20_000) + "</bean>"));
    let cases: [(&[u8], &str); 9] = [
        (b"\n<beans>\n<bean>\n</beans>", "line 4: not well-formed"),
        (b"<beans>\n<bean id='a&b'/></beans>", "line 2: not well-formed"),
        (b"<beans>\n<bean/>\n<bean/>", "line 3: not well-formed"),
        (b"", "line 1: not well-formed"),
        (b"<beans>\n<!-- \xe2 --></beans>", "line 2: this is not UTF-8"),
        (b"<crawl-order/>", "Heritrix 1"),
        (b"<beans/>", "no beans"),
        (b"<!DOCTYPE beans [\n<!ENTITY a 'b'>]><beans/>", "line 2: entity"),
        (deep.as_bytes(), "64 deep"),
    ];
    for (bytes, expected) in cases {
        let message = convert(bytes).err().unwrap();
        assert!(message.contains("job.cxml: ") && message.contains(expected), "{message}");
    }
}

#[test]
fn overrides_are_java_properties() {
    library_with("scope.rules[4].regexList[0]=.*\\\\.zip|\\\n   x\n! scope.rules[2].maxHops=1\nnothing.here=1\n%{MORE}")
        .has(r"exclude = ['^(?:.*\.zip|x)$']")
        .has("max-hops = 5")
        .notes(&["line 14:", "nothing.here", "no such bean"])
        .notes(&["line 15: %{MORE}", "placeholder"]);
}

#[test]
fn placeholders_are_filled_from_the_job_alone() {
    let xml = document(
        "<context:property-placeholder location='job.properties'/>
         <bean class='PropertyPlaceholderConfigurer'>
           <property name='properties'><props><prop key='host'>${name}.test</prop></props></property></bean>
         <bean id='metadata' class='CrawlMetadata' p:operatorContactUrl='http://${host}/' p:jobName='${PATH}'/>
         <bean id='crawlLimiter' class='CrawlLimitEnforcer' p:maxTimeSeconds='${TIME:60}'/>
         %{WRITER_PLACEHOLDER}",
    );
    convert_files(&[("job.cxml", xml.as_bytes()), ("job.properties", b"name = library")])
        .unwrap()
        .has("contact = 'http://library.test/'\nmax-time = '1m'")
        .notes(&["${PATH}", "placeholder"])
        .notes(&["${TIME}", "default"])
        .notes(&["line 6: %{WRITER_PLACEHOLDER}"]);
}

#[test]
fn imports_aliases_and_parents_are_followed() {
    let xml = document(
        "<import resource='base.xml'/><import resource='gone.xml'/><alias name='ours' alias='crawlLimiter'/>
         <bean id='ours' parent='base'/>",
    );
    let base = document(
        "<import resource='job.cxml'/>\n<bean id='base' abstract='true' p:maxTimeSeconds='7' p:x='1'/>",
    );
    convert_files(&[("job.cxml", xml.as_bytes()), ("base.xml", base.as_bytes())])
        .unwrap()
        .has("max-time = '7s'")
        .notes(&["base.xml, line 2: base.x = 1"])
        .notes(&["cannot read", "gone.xml"]);
}

#[test]
fn circles_end() {
    job("<bean id='scope' class='DecideRuleSequence' p:rules-ref='scope'/>
         <bean id='metadata' parent='metadata' p:jobName='${a}'/>
         <bean class='PropertyPlaceholderConfigurer' p:properties='a=${a}'/>")
    .notes(&["${a}", "placeholder"]);
    let growing = format!(
        "<bean class='PropertyPlaceholderConfigurer' p:properties='a={}${{a}}${{a}}${{a}}'/>",
        "x".repeat(1 << 14)
    );
    assert!(convert(document(&growing)).err().unwrap().contains("16 MiB"));
}
