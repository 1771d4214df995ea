//! Choosing the phone whose trees are shown.

use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::Result;
use crate::detectors::PhoneTree;
use crate::evaluation::percent;
use crate::phonology::PhoneId;
use crate::tui::canvas::Canvas;
use crate::tui::text::{self, span};
use crate::tui::{Workbench, style};

/// The width of the list that a wide screen has in place of the strip.
pub const LIST: u16 = 27;

impl Workbench {
    pub(super) fn step_phone(&mut self, steps: isize) -> Result<()> {
        let count = self.view().pack().phones.len() as isize;
        self.set_phone(PhoneId((self.phone().index() as isize + steps).rem_euclid(count) as u16))
    }

    pub(super) fn choose_phone(&mut self) -> Result<()> {
        let (title, pack) = (format!("Phone, with its {} as last trained", self.kind()?.name()), self.view().pack());
        let item = |tree: &PhoneTree| {
            let (phone, rates) = (pack.phone(tree.phone), tree.cross_validated);
            let name = text::left(&format!("{} [{}]", phone.name, phone.ipa), 14);
            let (errors, far, frr) = (tree.nodes[0].counts.errors, percent(rates.far()), percent(rates.frr()));
            format!("{name}{errors:>6} errors {:>3} leaves  FAR {far:>6}  FRR {frr:>6}", tree.leaves())
        };
        let items = self.view().forests()[self.trees.pane].trees.iter().map(item).collect();
        self.choose(&title, items, self.phone().index(), |it, index| it.set_phone(PhoneId(index as u16)))
    }

    /// Each phone with its real errors and the cross-validated rates of the chosen kind of tree.
    pub(super) fn draw_phone_list(&mut self, canvas: &mut Canvas, area: Rect) {
        let area = canvas.heading(area, vec![span("As last trained", style::STRONG)]);
        self.trees.phones.index = self.phone().index();
        let window = self.trees.phones.window(self.session.view.pack().phones.len(), area.height.saturating_sub(1));
        let cells = |name: &str, errors: &str, far: &str, frr: &str| {
            format!("{}{errors:>7}{far:>7}{frr:>7}", text::left(name, 6))
        };
        canvas.put(area, [Line::styled(cells("phone", "errors", "FAR", "FRR"), style::FAINT)]);
        for (line, tree) in self.view().forests()[self.trees.pane].trees[window].iter().enumerate() {
            let (line, phone, rates) = (text::line_of(area, line + 1), tree.phone, tree.cross_validated);
            let (name, errors) = (&self.view().pack().phone(phone).name, text::count(rates.errors() as usize));
            canvas.put(line, [Line::raw(cells(name, &errors, &percent(rates.far()), &percent(rates.frr())))]);
            if phone == self.phone() {
                canvas.buffer.set_style(line, style::KEY.reversed());
            }
            canvas.on_click(line, move |it, _| it.set_phone(phone));
        }
    }

    /// The marked segment, or the pack's phones, scrolled to the chosen one.
    pub(super) fn draw_phone_strip(&self, canvas: &mut Canvas, mut rest: Rect) {
        let (pack, chosen) = (self.view().pack(), self.phone());
        if let Some(row) = self.trees.path {
            let title = span(format!(" Path of {}", self.name_row(row)), style::KEY);
            canvas.append(&mut rest, vec![title, span("  Esc goes back", style::FAINT)]);
            return;
        }
        let name = |id: PhoneId| match pack.phone(id) {
            phone if id == chosen => format!(" {} [{}] ", phone.name, phone.ipa),
            phone => format!(" {} ", phone.name),
        };
        let widths: Vec<usize> = pack.phone_ids().map(|id| text::width(&name(id))).collect();
        let fits = |first: usize, end: usize, room: u16| widths[first..end].iter().sum::<usize>() <= room.into();
        let first = (0..chosen.index())
            .find(|&first| fits(first, chosen.index(), rest.width / 2) || fits(first, widths.len(), rest.width));
        for id in pack.phone_ids().skip(first.unwrap_or(chosen.index())) {
            if widths[id.index()] > rest.width.into() {
                break;
            }
            let tab = canvas.append(
                &mut rest,
                vec![span(name(id), if id == chosen { style::KEY.reversed() } else { style::FAINT })],
            );
            canvas.on_click(tab, move |it, _| it.set_phone(id));
        }
    }
}
