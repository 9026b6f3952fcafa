//! The words with which a page turns its reader away, or asks for proof of being human.
//!
//! They only name a gap. A page that has them is stored and followed as any other.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use messor_extract::PageSummary;

/// A line for each language, in lower case.
const PHRASES: &str = "
access denied|access is denied|you have been blocked|not a robot|you are human|you are a human|captcha
تم رفض الوصول|الوصول مرفوض|لست روبوت|لست برنامج روبوت
достъпът е отказан|отказан достъп|не сте робот|не съм робот
accés denegat|no ets un robot|no sóc un robot
přístup odepřen|přístup byl odepřen|přístup zamítnut|nejste robot|nejsem robot
adgang nægtet|ikke er en robot|ikke en robot
zugriff verweigert|zugang verweigert|kein roboter|ein mensch sind
απαγορεύεται η πρόσβαση|η πρόσβαση απορρίφθηκε|άρνηση πρόσβασης|δεν επιτρέπεται η πρόσβαση|είστε ρομπότ|είμαι ρομπότ
acceso denegado|no eres un robot|no soy un robot|no es un robot|que eres humano
juurdepääs keelatud|ligipääs keelatud|ei ole robot
دسترسی ممنوع|دسترسی غیرمجاز|ربات نیستم|ربات نیستید
pääsy estetty|pääsy evätty|ole robotti
accès refusé|accès interdit|pas un robot|vous êtes humain|vous êtes un humain
הגישה נדחתה|הגישה נחסמה|לא רובוט|אינך רובוט
पहुंच अस्वीकृत|रोबोट नहीं
pristup odbijen|pristup je odbijen|niste robot|nisam robot
hozzáférés megtagadva|nem robot|nem vagyok robot
akses ditolak|bukan robot
aðgangi hafnað|ekki vélmenni
accesso negato|non sei un robot|non sono un robot
アクセスが拒否|アクセス拒否|アクセスが制限|アクセスを制限|アクセスがブロック|ロボットではない|ロボットではありません|ロボットでない
접근이 거부|액세스가 거부|접근이 차단|로봇이 아닙니다|로봇이 아님
prieiga uždrausta|nesate robotas|nesu robotas
piekļuve liegta|neesat robots|neesmu robots
toegang geweigerd|geen robot
tilgang nektet|ingen tilgang
odmowa dostępu|dostęp zabroniony|dostęp zablokowany|jesteś robotem|jestem robotem
acesso negado|não é um robô|não sou um robô|você é humano
acces interzis|acces refuzat|nu sunteți robot|nu sunt robot|nu ești robot
доступ запрещ|доступ ограничен|в доступе отказано|не робот
prístup zamietnutý|prístup odmietnutý|nie ste robot|nie som robot
dostop zavrnjen|dostop je zavrnjen|nisem robot
приступ одбијен|нисам робот|нисте робот
åtkomst nekad|inte är en robot|inte en robot|ingen robot
การเข้าถึงถูกปฏิเสธ|ไม่ใช่หุ่นยนต์|ไม่ใช่โปรแกรมอัตโนมัติ
erişim reddedildi|erişim engellendi|robot olmadığınızı|robot değilim
доступ заборонено|у доступі відмовлено
truy cập bị từ chối|không phải là người máy|không phải là robot
访问被拒绝|拒绝访问|禁止访问|不是机器人|人机验证|存取被拒|拒絕存取|不是機器人
";

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(PHRASES.trim().split(['|', '\n'])).expect("so few phrases are within its limits")
});

/// For a page with next to no text, since an article may quote any of them.
pub fn is_refusal(page: &PageSummary) -> bool {
    [&page.title, &page.sample].into_iter().any(|text| FINDER.is_match(&text.to_lowercase()))
}
