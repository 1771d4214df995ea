//! Guesses the pronunciation of a word that no lexicon has, from its parts or else its letters.

/// Gives a listed word's usual pronunciation.
type Known<'a> = &'a dyn Fn(&str) -> Option<String>;

const ENDINGS: [(&str, &str); 11] = [
    ("ing", "IH NG"),
    ("ness", "N AH S"),
    ("less", "L AH S"),
    ("ment", "M AH N T"),
    ("able", "AH B AH L"),
    ("ful", "F AH L"),
    ("ish", "IH SH"),
    ("est", "AH S T"),
    ("ly", "L IY"),
    ("er", "ER"),
    ("y", "IY"),
];
const BEGINNINGS: [(&str, &str); 5] =
    [("un", "AH N"), ("non", "N AA N"), ("mis", "M IH S"), ("pre", "P R IY"), ("re", "R IY")];

/// Letters and their sounds, longer spellings first. `^` is the start of the word and `$` its end.
const LETTERS: &str = "tion=SH AH N,sion=ZH AH N,ture=CH ER,ough=AO,augh=AO,eigh=EY,ous$=AH S,igh=AY,tch=CH,dge=JH,\
    sch=S K,air=EH R,ear=IH R,all=AO L,^kn=N,^wr=R,^ps=S,mb$=M,le$=AH L,ey$=IY,ia$=IY AH,ch=CH,sh=SH,zh=ZH,th=TH,ph=F,\
    wh=W,gh=G,ck=K,ng=NG,nk=NG K,qu=K W,ee=IY,ea=IY,ie=IY,ei=EY,ai=EY,ay=EY,ey=EY,oa=OW,oo=UW,ou=AW,ow=OW,oi=OY,oy=OY,\
    au=AO,aw=AO,ao=AW,ew=UW,ue=UW,ar=AA R,or=AO R,er=ER,ir=ER,ur=ER,^y=Y,^x=Z,a$=AH,e$=IY,i$=IY,o$=OW,u$=UW,y$=IY,\
    a=AE,e=EH,i=IH,o=AA,u=AH,y=IH,b=B,c=K,d=D,f=F,g=G,h=HH,j=JH,k=K,l=L,m=M,n=N,p=P,q=K,r=R,s=S,t=T,v=V,w=W,x=K S,z=Z";

/// `word` is lower-case ASCII.
pub fn guess(word: &str, known: Known) -> String {
    let inflected = || {
        derived(word, &|stem| (!stem.ends_with('e')).then(|| by_letters(stem)))
            .filter(|_| word.ends_with("ed") || word.ends_with("'s"))
    };
    derived(word, known).or_else(|| compound(word, known)).or_else(inflected).unwrap_or_else(|| by_letters(word))
}

/// A listed word with an ending or a beginning.
fn derived(word: &str, known: Known) -> Option<String> {
    let stem = |ending: &str| {
        let stem = word.strip_suffix(ending).filter(|stem| stem.len() >= 3)?;
        let (short, last) = stem.split_at(stem.len() - 1);
        let before_vowel = ending.starts_with(['e', 'i', 'a', 'y']);
        (before_vowel.then(|| known(&format!("{stem}e"))).flatten())
            .or_else(|| known(stem))
            .or_else(|| known(short).filter(|_| short.ends_with(last)))
            .or_else(|| known(&format!("{short}y")).filter(|_| last == "i"))
    };
    let ends_in = |phones: &str, set: &[&str]| phones.rsplit(' ').next().is_some_and(|last| set.contains(&last));
    let voiceless = ["P", "T", "K", "F", "TH", "S", "SH", "CH"];
    let owner = || known(word.strip_suffix("'s")?);
    if let Some(phones) = owner().or_else(|| stem("s")).or_else(|| stem("es")) {
        let hisses = ends_in(&phones, &["S", "Z", "SH", "ZH", "CH", "JH"]);
        let ending = if hisses {
            "IH Z"
        } else if ends_in(&phones, &voiceless) {
            "S"
        } else {
            "Z"
        };
        return Some(format!("{phones} {ending}"));
    }
    if let Some(phones) = stem("ed") {
        let ending = if ends_in(&phones, &["T", "D"]) {
            "IH D"
        } else if ends_in(&phones, &voiceless) {
            "T"
        } else {
            "D"
        };
        return Some(format!("{phones} {ending}"));
    }
    ENDINGS.iter().find_map(|(ending, phones)| Some(format!("{} {phones}", stem(ending)?))).or_else(|| {
        let rest = |beginning| known(word.strip_prefix(beginning).filter(|rest| rest.len() >= 4)?);
        BEGINNINGS.iter().find_map(|&(beginning, phones)| Some(format!("{phones} {}", rest(beginning)?)))
    })
}

/// The fewest listed words of three letters or more that make up the word.
fn compound(word: &str, known: Known) -> Option<String> {
    let mut best: Vec<Option<Vec<String>>> = vec![None; word.len() + 1];
    best[0] = Some(Vec::new());
    for end in 3..=word.len() {
        let ways = (0..=end - 3)
            .rev()
            .filter_map(|start| Some([best[start].clone()?, vec![known(&word[start..end])?]].concat()));
        best[end] = ways.min_by_key(Vec::len);
    }
    best.pop()?.map(|parts| parts.join(" "))
}

fn by_letters(word: &str) -> String {
    let word = word.replace('\'', "");
    let is_vowel = |letter: u8| b"aeiouy".contains(&letter);
    let letters = word.as_bytes();
    // A final e after a consonant is silent, and lengthens the vowel before a single one.
    let silent_e = matches!(letters, [.., before, b'e'] if !is_vowel(*before))
        && letters[..letters.len() - 2].iter().any(|&letter| is_vowel(letter));
    let (mut phones, mut at) = (Vec::new(), 0);
    while at < letters.len() - usize::from(silent_e) {
        let rest = &word[at..];
        let rule = LETTERS.split(',').filter_map(|rule| rule.split_once('=')).find_map(|(pattern, sounds)| {
            let spelled = pattern.trim_matches(['^', '$']);
            let placed = (at == 0 || !pattern.starts_with('^')) && (rest == spelled || !pattern.ends_with('$'));
            (placed && rest.starts_with(spelled)).then_some((spelled.len(), sounds))
        });
        let (length, sounds) = match rest.as_bytes() {
            [b'c', b'e' | b'i' | b'y', ..] => (1, "S"),
            [b'g', b'e'] => (1, "JH"),
            [b'a', _, b'e'] if silent_e => (1, "EY"),
            [b'e', _, b'e'] if silent_e => (1, "IY"),
            [b'i' | b'y', _, b'e'] if silent_e => (1, "AY"),
            [b'o', _, b'e'] if silent_e => (1, "OW"),
            [b'u', _, b'e'] if silent_e => (1, "UW"),
            _ => rule.unwrap_or((1, "")),
        };
        phones.extend(sounds.split_whitespace());
        at += length;
    }
    phones.dedup();
    phones.join(" ")
}
