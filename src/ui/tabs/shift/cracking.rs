//! The pane that lists the keys which would crack the input.

use egui::Ui;

use crate::engine::Engine;
use crate::english::is_stray;
use crate::error::Result;
use crate::input::Source;
use crate::job::Job;
use crate::ui::lanes::{Lane, Worker};
use crate::ui::task::{Activity, Shared, Task};
use crate::ui::widgets::{self, Cell, Column, Field, Table, Tabular, bar, segmented};
use crate::workloads::histogram;
use crate::workloads::shift::{self, Alphabet, Cipher, Guess, Guessed};

/// The input, the one cipher to try if not all, and the crib.
type Question = (Shared<Source>, Option<Cipher>, String);

#[derive(Default)]
pub struct Cracking {
    pub must_focus_crib: bool,
    keeps_cipher: bool,
    guessed: Task<Question, Guessed>,
    pub keys: Table<Shared<Guessed>>,
}

impl Tabular for Shared<Guessed> {
    fn columns(&self) -> Vec<Column> {
        let best_len = self.guesses[0].key_text().len() as f32;
        let key = Column::number("Key", (8.0 * best_len + 24.0).clamp(140.0, 300.0));
        let [cipher, score] =
            [("Cipher", 96.0), ("Score", 76.0)].map(|it| Column::number(it.0, it.1));
        vec![cipher, key, score, Column::code("Decoded")]
    }

    fn len(&self) -> usize {
        self.guesses.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        let guess = &self.guesses[row];
        match column {
            0 => Cell::Text(guess.cipher.alphabet.name().to_owned()),
            1 => Cell::Ranked(guess.cipher.key as u64, guess.key_text()),
            2 => Cell::Decimal(guess.score, 2),
            _ => {
                let header = guess.signature.map_or(String::new(), |it| format!("({it} header) "));
                Cell::Text(header + &String::from_utf8_lossy(&guess.preview).replace(is_stray, "·"))
            }
        }
    }
}

fn crack((source, cipher, crib): Question, engine: &Engine, job: &Job) -> Result<Guessed> {
    let Some(cipher) = cipher else { return shift::crack_all(engine, &source, &crib, job) };
    let counts = histogram::byte_counts(engine, &source, job)?;
    let cracked = shift::crack(&source, &counts, &cipher, &crib, job)?;
    let guesses = cracked.candidates.into_iter().map(|candidate| Guess {
        cipher: Cipher { key: candidate.key.into(), ..cipher },
        score: candidate.score,
        signature: candidate.signature,
        preview: candidate.preview,
    });
    Ok(Guessed { guesses: guesses.collect(), doubt: cracked.doubt, sample: cracked.sample })
}

fn key_noun(guess: &Guess) -> &'static str {
    if guess.cipher.alphabet == Alphabet::Xor { "XOR key" } else { "key" }
}

fn contents(guess: &Guess) -> String {
    guess.signature.map_or("readable text".to_owned(), |it| format!("a header of {it}"))
}

/// The cracked bytes lie at `offset` in their file.
fn place(guessed: &Guessed, offset: usize) -> String {
    guessed.sample.place(offset).map_or(String::new(), |place| format!(", in {place}"))
}

fn verdict(guessed: &Guessed, offset: usize) -> String {
    let best = &guessed.guesses[0];
    let (noun, contents) = (key_noun(best), contents(best));
    let verdict = match guessed.doubt {
        Some(doubt) => format!("Unsure: {doubt}"),
        None if best.changes_nothing() => format!("Sure: it shows {contents} without any key"),
        None => format!("Sure: {noun} {} gives {contents}", best.key_text()),
    };
    verdict + &place(guessed, offset)
}

/// Whether `cipher` undoes `guess`.
fn is_applied(guess: &Guess, cipher: Cipher) -> bool {
    Cipher { max: cipher.max, ..guess.cipher }.reversed().reversed() == cipher.reversed()
}

/// What the user has asked for in the pane.
pub enum Wish {
    Apply(Box<Guess>),
    /// Skip so many of the cracked bytes, to where the key was found.
    Skip(usize),
}

impl Cracking {
    pub fn tasks(&mut self) -> [&mut dyn Activity; 2] {
        [&mut self.guessed, self.keys.task()]
    }

    /// Returns the answer once it is there. `cipher` has no keyword.
    pub fn update(
        &mut self,
        source: Shared<Source>,
        cipher: Cipher,
        crib: &str,
        worker: &Worker,
    ) -> Option<Shared<Guessed>> {
        let cipher = self.keeps_cipher.then_some(Cipher { key: 0, ..cipher });
        let answer = self.guessed.want(worker, Lane::Gpu, (source, cipher, crib.to_owned()), crack);
        self.keys.update(self.guessed.value().cloned(), worker);
        answer
    }

    /// The answer and its detail, if a key is sure. `work` is what `cipher` has done, which is told
    /// only of that key. The other arguments are as for [`Self::show`].
    pub fn headline(
        &self,
        (offset, cipher): (usize, Cipher),
        work: &str,
    ) -> Option<(String, String)> {
        const LONGEST_SHOWN: usize = 34;
        let guessed = self.guessed.current().filter(|guessed| guessed.is_sure_of_a_key())?;
        let best = &guessed.guesses[0];
        let answer = match best.key_text() {
            key if key.len() <= LONGEST_SHOWN => format!("{key} is the {}", key_noun(best)),
            _ => format!("{} positions make the {}", best.key_bytes().len(), key_noun(best)),
        };
        let outcome = contents(best) + &place(guessed, offset);
        let detail = match is_applied(best, cipher) {
            true => format!("It gives {outcome}  ·  {work}"),
            false => {
                format!("Another key is applied now. Click the best row under Crack for {outcome}")
            }
        };
        Some((answer, detail))
    }

    /// The cracked bytes lie at `offset` in their file, and are shown under `cipher`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        crib: &mut String,
        (offset, cipher): (usize, Cipher),
    ) -> Option<Wish> {
        let guessed = self.guessed.value().cloned();
        let verdict = match self.guessed.failure() {
            Some(failure) => widgets::sentence(&failure.to_string()),
            None => guessed.as_ref().map_or(String::new(), |guessed| verdict(guessed, offset)),
        };
        let title = |ui: &mut Ui, _: &mut Self| {
            widgets::caption(ui, "Crack");
            ui.add(egui::Label::new(verdict).truncate());
        };
        let mut wish = None;
        bar(ui, self, title, |ui, pane| {
            let crib = Field::new("Crib", crib, "Text that must appear");
            crib.width(200.0)
                .on_card()
                .focus_if(std::mem::take(&mut pane.must_focus_crib))
                .show(ui);
            segmented(ui, &mut pane.keeps_cipher, &[(false, "All ciphers"), (true, "This one")]);
            if let Some(skipped @ 1..) = pane.guessed.current().map(|it| it.foreign_start())
                && ui.button("Start there").on_hover_text("Leave out the bytes before").clicked()
            {
                wish = Some(Wish::Skip(skipped));
            }
        });
        let is_applied = |guess: &Guess| is_applied(guess, cipher);
        self.keys.choose(guessed.and_then(|guessed| guessed.guesses.iter().position(is_applied)));
        let is_chosen = self.keys.show(ui, "Keys");
        let chosen = self.keys.chosen().filter(|_| is_chosen);
        chosen.map(|(guessed, row)| Wish::Apply(guessed.guesses[row].clone().into())).or(wish)
    }
}
