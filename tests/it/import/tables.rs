//! Tables as people save them, and tables of utterances.

use articula::internals::corpus::{Options, Split};
use articula::internals::formats::table::{self, Cells};
use articula::internals::formats::text::{UTF_8, encoding};
use itertools::Itertools;

use super::*;
use crate::support::Scratch;

fn cells(bytes: impl AsRef<[u8]>) -> String {
    let table = table::read(bytes.as_ref(), UTF_8).unwrap_or_else(|fault| panic!("{fault}"));
    let column = |column| match table.numbers(column).unwrap() {
        Cells::Numbers(values) => format!("{}={values:?}", table.header[column]),
        Cells::Words(_) => format!("{}={}", table.header[column], table.cells(column).join("/")),
    };
    (0..table.header.len()).map(column).join(" ")
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "name,x,y\n是,1.5,-1200\nb,,0.25\n";
    let forms = [
        clean,
        "name;x;y\r\n是;1,5;-1.200,0\r\nb;NA;0,25",
        "\u{feff}sep=|\nname|x|y\n是|1.5|−1 200\nb|?|.25\n",
        "Class 3, spring\n\nname\tx\ty\n是\t1,5\t-1200\n\n\t\t\nb\t\t0,25\n",
        "Results,,,\n,,,\n,name,x,y\n,是,\"1.5\",\"-1,200\"\n,name,x,y\n,b,,2.5e-1\n\nSaved on Monday,,,\n",
        "name, x, y,\r \"是\", 1.5, -1200,\r# a remark\rb, , 0.25,\r",
    ];
    for form in forms {
        assert_eq!(cells(form), "name=是/b x=[1.5, NaN] y=[-1200.0, 0.25]", "{form:?}");
    }
    let utf16 = [0xff, 0xfe].into_iter().chain(clean.encode_utf16().flat_map(u16::to_le_bytes)).collect_vec();
    assert_eq!(cells(utf16), cells(clean));
    assert_eq!(cells("a\tb\n\"Hi,\" he said\t1\n\"x\t2\n"), "a=\"Hi,\" he said/\"x b=[1.0, 2.0]");
}

#[test]
fn a_damaged_or_ambiguous_table_names_its_line() {
    let fault =
        |text: &str| table::read(text.as_bytes(), UTF_8).and_then(|table| table.numbers(1)).unwrap_err().to_string();
    assert!(fault("a,b\r\n\r\nx,1\r\ny,2,5\r\nz,3\r\n").starts_with("line 4: the row has 3 cells"));
    assert!(fault("a,b\nx,1,5\ny,2,5\n").starts_with("line 2: the row has 3 cells"));
    assert!(fault("a,b,c\nx,1,2\ny,2\n").starts_with("line 3: the row has 2 cells"));
    assert!(fault("a,b\nx,1\ny,\"2\nz,3\n").starts_with("line 3: a cell opens with a quote"));
    assert!(
        fault("a,b\nx,7\ny,\"1,234\"\n").starts_with("line 3: \"1,234\" in the column \"b\" could be read two ways")
    );
}

fn with_audio(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    names.iter().for_each(|name| drop(scratch.write(name, wav(0.1))));
    scratch
}

#[test]
fn heard_pinyin_of_any_length_labels_the_prompt() {
    let scratch = with_audio(&["a.wav"]);
    let cases = [
        ("知道", "zhi1 dao4", "zi1 dao4", "知(zh>z iii) 道(d ao)"),
        (
            "我是中国人",
            "wo3 shi4 zhong1 guo2 ren2",
            "wo3 sil zong1 guo2 len2",
            "我(uo) 是(sh> iii>) 中(zh>z ong) 国(g uo) 人(r>l en)",
        ),
        ("", "ni3 hao3", "en4 ni3 ni3 hou3", "ni3(n i) hao3(h ao>ou)"),
        ("容易", "", "yóngyì", "容(r> ong>iong) 易(i)"),
        ("去", "qu4", "chü4", "去(q>ch v)"),
        ("谁", "", "shui2", "谁(sh ei)"),
        ("这儿呢", "zher4 ne5", "zer4 ne5", "这儿(zh>z e) 呢(n e)"),
        ("好", "hao3", "", "好(h? ao?)"),
    ];
    let rows =
        cases.iter().zip(0..).map(|((text, pinyin, heard, _), id)| format!("{id},a.wav,{text},{pinyin},{heard}\n"));
    let file = scratch.write("t.csv", format!("ID,Audio,Text,Prompt pinyin,Heard pinyin\n{}", rows.format("")));
    let utterances = read_clean(file, "mandarin");
    assert_eq!(utterances.iter().map(|it| phones("mandarin", it)).collect_vec(), cases.map(|case| case.3));
    assert_eq!(utterances[1].heard_tones, [Some(3), None, Some(1), Some(2), Some(2)]);
}

#[test]
fn heard_phones_label_english_words() {
    let scratch = with_audio(&["a.wav"]);
    let file = scratch.write("t.csv", "audio,text,heard\na.wav,the thin cat,DH IY0 S IH1 N AH0 K AE1\n");
    assert_eq!(phones("english", &read_clean(file, "english")[0]), "the(DH AH) thin(TH>S IH N) cat(K AE T>)");
}

#[test]
fn a_workbook_with_a_cover_sheet_and_numbers_for_names() {
    let scratch = with_audio(&["wav/007.wav", "wav/008.WAV"]);
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write_row_matrix(0, 0, [["About", "Date"], ["this file", "today"]]).unwrap();
    let sheet = book.add_worksheet().write(0, 0, "Class 3").unwrap();
    sheet.write_row(2, 1, ["utterance", "Speaker", "text", "L1", "Split"]).unwrap().write_column(3, 1, [7, 8]).unwrap();
    sheet.write_row_matrix(3, 2, [["Ann", "你", "French", "Train"], ["Bo", "好", "Dutch", "TEST"]]).unwrap();
    let corpus = read(scratch.write("list.xlsx", book.save_to_buffer().unwrap()), "mandarin").corpus;
    assert_eq!(names(&corpus.utterances), "Ann/007 Bo/008");
    assert_eq!((corpus.speakers["Bo"].split, &*corpus.speakers["Bo"].fields["L1"]), (Split::Test, "Dutch"));
}

#[test]
fn gbk_is_refused_until_it_is_named() {
    let scratch = with_audio(&["a.wav"]);
    let file = scratch.write("t.csv", encoding("gbk").unwrap().encode("音频,说话人,文本\na.wav,小王,你好\n").0);
    let refused = read(file.clone(), "mandarin");
    assert!(refused.corpus.utterances.is_empty() && refused.faults[0].to_string().contains("--encoding gbk"));
    let named =
        read_with(&[file], "mandarin", &Options { encoding: encoding("GB2312").unwrap(), ..Options::default() });
    assert_eq!(names(&named.corpus.utterances), "小王/a");
}

#[test]
fn each_bad_row_is_named_and_the_rest_go_through() {
    let scratch = with_audio(&["s1/a.wav", "s2/b.wav"]);
    let rows = "id,speaker,audio,text\nu1,s1,C:\\data\\s1\\a.wav,你\nu2,s1,s1/b.wav,你\nu3,s2,s2/b.wav,zhog1\nu1,s1,s1/a.wav,好\nu5,s2,s2/b.wav,好,x\nu6,,s2/b.wav,好\n";
    let reading = read(scratch.write("t.csv", rows), "mandarin");
    assert_eq!(names(&reading.corpus.utterances), "s1/u1");
    assert_eq!(
        reading.faults.iter().map(|fault| fault.line.unwrap()).sorted().collect_vec(),
        [3, 4, 5, 6, 7],
        "{}",
        faults(&reading)
    );
}
