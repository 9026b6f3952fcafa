use messor_extract::Demand;
use messor_model::UnsentPost;

use crate::of_type;

fn behind(markup: &str) -> Vec<String> {
    let urls = of_type("text/html; charset=windows-1252").extract(markup).behind_forms;
    urls.iter().map(|url| url[url::Position::BeforePath..].to_owned()).collect()
}

#[test]
fn a_form_of_choices_gives_each_combination() {
    let menu = "<select name=y><option value=''>Year<option> 1998 </option><option value='a &eacute;'>x<option disabled>z</select>";
    assert_eq!(
        behind(&format!("<form action='/m?old=1'>{menu}<button>Go</button></form>")),
        ["/m?y=1998", "/m?y=a+%E9"]
    );
    let radios = "<input type=radio name=r value=1><input type=RADIO name=r value=2>";
    let form = format!("<form><input type=hidden name=h value=0>{radios}<input type=submit name=s value=Go>");
    assert_eq!(behind(&form), ["/d/doc?h=0&r=1&s=Go", "/d/doc?h=0&r=2&s=Go"]);
    for other in [
        "<form method=post>",
        "<form action=/cart/add>",
        "<form><input name=q>",
        "<form><textarea></textarea>",
        "<form><input type=checkbox>",
    ] {
        assert_eq!(behind(&format!("{other}{radios}</form>")), [""; 0], "{other}");
    }
}

#[test]
fn with_too_many_combinations_each_choice_is_made_once() {
    let menu = |name| {
        format!(
            "<select name={name}>{}</select>",
            (0..20).map(|n| format!("<option>{n}")).collect::<String>()
        )
    };
    let urls = behind(&format!("<form>{}</form>", ["a", "b", "c"].map(menu).concat()));
    assert_eq!((urls.len(), urls[59].as_str()), (60, "/d/doc?a=0&b=0&c=19"));
}

#[test]
fn what_a_form_demands() {
    for (form, demand) in [
        ("<form><input name=q><button>Find</button>", Demand::Nothing),
        ("<form method=POST><input name=born><button>Enter</button>", Demand::Answer),
        ("<form method=post><button>Send</button><textarea></textarea>", Demand::Contribution),
        ("<form method=post action=/vote><button>Yes</button>", Demand::Contribution),
        ("<form method=post><input type=password><button>Enter</button>", Demand::Password),
    ] {
        assert_eq!(of_type("text/html").extract(form).page.unwrap().demand, demand);
    }
}

#[test]
fn a_hidden_field_may_name_an_act_unless_it_is_the_way_back() {
    let form = |value: &str| {
        behind(&format!(
            "<form action=/rate><input type=hidden name=h value={value}><select name=y><option>1<option>2</select></form>"
        ))
    };
    assert_eq!([form("vote").len(), form("/cart").len()], [0, 2]);
}

#[test]
fn a_field_may_name_its_form_and_a_button_its_action() {
    let menu = |more| format!("<select name=y {more}><option>1<option>2</select>");
    assert_eq!(
        behind(&format!("<form id=z action=/m></form>{}{}", menu("form=z"), menu(""))),
        ["/m?y=1", "/m?y=2"]
    );
    let form = format!("<form action=/m>{}<button formaction=/n>Show</button>", menu(""));
    assert_eq!(behind(&form), ["/n?y=1", "/n?y=2"]);
}

#[test]
fn a_disabled_button_only_waits_for_a_choice_unless_it_has_a_use_of_its_own() {
    let form =
        |more| behind(&format!("<form><select name=y><option>1<option>2</select><button disabled {more}>"));
    assert_eq!(["", "name=delete", "formmethod=post"].map(|more| form(more).len()), [2, 0, 0]);
}

#[test]
fn a_second_button_takes_nothing_from_a_menu() {
    let form = "<form action=/m><select name=y><option>1<option>2</select><button>Show</button>";
    for more in [
        "formaction=/del.php",
        "formmethod=post name=b",
        "formmethod=dialog name=b",
        "name=b onclick='return confirm(1)'",
    ] {
        assert_eq!(behind(&format!("{form}<button {more}>")), ["/m?y=1", "/m?y=2"], "{more}");
    }
    assert_eq!(behind(&format!("{form}<button name=b>")), ["/m?y=1", "/m?y=2", "/m?y=1&b=", "/m?y=2&b="]);
}

#[test]
fn a_button_may_get_what_its_form_would_post() {
    let form = "<form method=post action=/m><select name=y><option>1<option>2</select><button>Save</button>";
    assert_eq!(behind(form), [""; 0]);
    assert_eq!(behind(&format!("{form}<button formmethod=get formaction=/n>")), ["/n?y=1", "/n?y=2"]);
}

#[test]
fn a_form_that_asks_first_or_deletes_is_no_menu() {
    for start in
        ["<form onsubmit='return confirm(1)'>", "<form action=del.php>", "<form><button formmethod=post>"]
    {
        assert_eq!(behind(&format!("{start}<input type=hidden name=id value=4>")), [""; 0], "{start}");
    }
}

#[test]
fn a_button_alone_leads_on_and_a_picture_sends_its_point() {
    assert_eq!(
        behind("<form action=/next><input type=submit value=Next></form><form><button>Again"),
        ["/next"]
    );
    assert_eq!(behind("<form action=/m><input type=image name=go>"), ["/m?go.x=0&go.y=0"]);
}

#[test]
fn a_searchs_form_gives_only_its_pager_with_the_fields_as_they_stand() {
    let fields = "<form action=/s><input name=q value=maps><input type=checkbox name=a checked><input type=checkbox name=b>\
                  <select name=o><option>1<option selected>2</select><input type=submit name=go value=Find>";
    for (pager, expected) in [
        ("", &[][..]),
        ("<button name=page value=2>Next</button>", &["/s?q=maps&a=on&o=2&page=2"]),
        ("<input type=submit name='>' value=Weiter>", &["/s?q=maps&a=on&o=2&%3E=Weiter"]),
        ("<button name=vote value=2>", &[]),
        ("<button name=page value=2></button><input type=email name=m>", &[]),
    ] {
        assert_eq!(behind(&format!("{fields}{pager}")), expected, "{pager}");
    }
}

#[test]
fn a_pager_that_posts_is_told_from_other_posts() {
    for (fields, expected) in [
        ("<input type=hidden name=page value=2><button>Next</button>", true),
        ("<input name=words><button name=page value=2>2</button>", true),
        (
            "<input type=hidden name=__VIEWSTATE value=x><input type=submit name=main$btnNext value=Next>",
            true,
        ),
        (
            "<input type=hidden name=__VIEWSTATE value=x><input type=submit name=main$btnOrder value=Order>",
            false,
        ),
        ("<input type=password name=p><input type=submit name=next value=Next>", false),
        ("<input type=hidden name=item value=2><button>Order</button>", false),
    ] {
        let page = of_type("text/html").extract(format!("<form method=post>{fields}")).page.unwrap();
        assert_eq!(page.has_posting_pager(), expected, "{fields}");
    }
}

#[test]
fn a_posted_drop_down_or_download_may_lead_to_content() {
    let menu = |name| format!("<select name={name}><option>1<option>2</select>");
    for (fields, expected) in [
        (menu("year"), true),
        ("<input type=hidden name=file_id value=7><button>Report</button>".into(), true),
        (menu("lang"), false),
        ("<select name=j><option>1990<option>1991</select>".into(), true),
        (menu("size"), false),
        (menu("issue") + "<button name=add-to-cart>", false),
        (menu("category") + "<textarea></textarea>", false),
        ("<input type=radio name=a value=1><input type=radio name=a value=2>".into(), false),
    ] {
        let page = of_type("text/html").extract(format!("<form method=post>{fields}")).page.unwrap();
        assert_eq!(page.post, expected.then_some(UnsentPost::Choice), "{fields}");
    }
}
