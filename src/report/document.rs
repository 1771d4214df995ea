//! The report as sections of text, tables and pictures, and its page.

use minijinja::{Environment, Value, context};

use super::figures::Picture;
use super::table::Table;
use crate::{Error, Result};

pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Text(String),
    /// Something a reader must know before trusting the figures.
    Notice(String),
    List(Vec<String>),
    Verbatim(String),
    Table(Table),
    Picture(Picture),
    /// Closed until the reader opens it.
    Folded {
        title: String,
        summary: String,
        open: bool,
        pictures: Vec<Picture>,
    },
}

impl Section {
    /// Leaves out tables and lists that are empty.
    pub fn new(id: &'static str, title: &'static str, blocks: impl IntoIterator<Item = Block>) -> Self {
        let has_content = |block: &Block| match block {
            Block::Table(table) => !table.is_empty(),
            Block::List(items) => !items.is_empty(),
            _ => true,
        };
        Self { id, title, blocks: blocks.into_iter().filter(has_content).collect() }
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None })
    }

    pub fn pictures(&self) -> impl Iterator<Item = &Picture> {
        self.blocks.iter().flat_map(|block| match block {
            Block::Picture(picture) => std::slice::from_ref(picture),
            Block::Folded { pictures, .. } => pictures,
            _ => &[],
        })
    }
}

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    fn for_page(&self) -> Value {
        let picture = |picture: &Picture| {
            let svg = Value::from_safe_string(picture.svg.clone());
            context! { name => picture.name.as_str(), caption => picture.caption.as_str(), svg }
        };
        match self {
            Self::Text(text) => context! { text => text.as_str() },
            Self::Notice(text) => context! { notice => text.as_str() },
            Self::List(items) => context! { list => items.clone() },
            Self::Verbatim(text) => context! { verbatim => text.as_str() },
            Self::Table(table) => context! { table => table.for_page() },
            Self::Picture(shown) => context! { picture => picture(shown) },
            Self::Folded { title, summary, open, pictures } => context! {
                folded => title.as_str(),
                summary => summary.as_str(),
                open => *open,
                pictures => pictures.iter().map(picture).collect::<Value>(),
            },
        }
    }
}

pub fn page(title: &str, subtitle: &str, sections: &[Section]) -> Result<String> {
    let section = |section: &Section| {
        let blocks: Value = section.blocks.iter().map(Block::for_page).collect();
        context! { id => section.id, title => section.title, blocks }
    };
    let sections: Value = sections.iter().map(section).collect();
    fill(include_str!("templates/report.html"), context! { title, subtitle, sections })
}

/// Fills an HTML template, escaping every value that is not marked safe.
pub fn fill(template: &str, values: Value) -> Result<String> {
    Environment::new().render_named_str("page.html", template, values).map_err(Error::internal)
}
