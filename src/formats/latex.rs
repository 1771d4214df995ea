//! LaTeX tables.

use itertools::Itertools;

/// A longer table breaks across pages.
const MAX_FLOAT_ROWS: usize = 30;

/// Text that LaTeX prints as it is.
pub fn text(text: &str) -> String {
    let escaped = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // After a line's closing backslashes these would be read as its options.
        '[' | '*' => format!("{{{character}}}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '−' => "$-$".into(),
        '–' => "--".into(),
        _ if character.is_control() => " ".into(),
        _ => character.to_string(),
    };
    text.chars().map(escaped).collect()
}

pub fn bold(words: &str) -> String {
    format!("\\textbf{{{}}}", text(words))
}

/// One cell with small print under it. Both are LaTeX already.
pub fn stacked(top: &str, small: &str) -> String {
    format!("\\begin{{tabular}}[t]{{@{{}}r@{{}}}}{top}\\\\[-2pt]{{\\tiny {small}}}\\end{{tabular}}")
}

/// All arguments are LaTeX already.
pub fn table(caption: &str, alignment: &str, headings: &[String], rows: &[Vec<String>]) -> String {
    let line = |cells: &[String]| cells.join(" & ") + " \\\\\n";
    let (head, body) = (format!("\\toprule\n{}\\midrule\n", line(headings)), rows.iter().map(|row| line(row)).join(""));
    let size = "\\footnotesize\\setlength{\\tabcolsep}{3pt}";
    let fonts = "IPA and Chinese need XeLaTeX or LuaLaTeX, with a font that has them.";
    if rows.len() > MAX_FLOAT_ROWS {
        format!(
            "% Needs booktabs, longtable and two runs. {fonts}\n{{{size}\n\\begin{{longtable}}{{{alignment}}}\n\
             \\caption{{{caption}}}\\\\\n{head}\\endfirsthead\n{head}\\endhead\n{body}\\bottomrule\n\\end{{longtable}}}}\n"
        )
    } else {
        format!(
            "% Needs booktabs. {fonts}\n\\begin{{table}}[htbp]\n\\centering\n\\caption{{{caption}}}\n{size}\n\
             \\begin{{tabular}}{{{alignment}}}\n{head}{body}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n"
        )
    }
}
