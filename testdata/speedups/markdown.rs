//! Renders made-up Markdown pages with pulldown-cmark. Usage: markdown SEED ROUNDS

use pulldown_cmark::{html, Options, Parser};

const WORDS: &str = "the a profile of build and compiler is to with function counts when each \
    release line that hot code in it samples from branch, loop. don't R&D x<y \"quoted\"";

struct Author {
    state: u64,
    words: Vec<&'static str>,
}

impl Author {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.state >> 33) as usize % limit
    }

    fn phrase(&mut self, length: usize) -> String {
        let mut parts = Vec::new();
        for _ in 0..=self.below(length) {
            let index = self.below(self.words.len());
            let word = self.words[index];
            parts.push(match self.below(50) {
                0 => format!("*{word}*"),
                1 => format!("**{word}**"),
                2 | 3 => format!("`{word}`"),
                4 => format!("[{word}](https://example.org/{index})"),
                5 => format!("[{word}][manual]"),
                _ => word.to_string(),
            });
        }
        parts.join(" ")
    }

    fn lines(&mut self, start: &str, length: usize) -> String {
        (0..2 + self.below(5)).map(|_| format!("{start}{}\n", self.phrase(length))).collect()
    }

    fn block(&mut self) -> String {
        match self.below(12) {
            0 => format!("## {}\n", self.phrase(5)),
            1 | 2 => self.lines("- ", 14),
            3 => self.lines("1. ", 14),
            4 => self.lines("> ", 20),
            5 => format!("```c\n{}```\n", self.lines("  ", 8)),
            6 => format!("| a | b |\n|---|---|\n{}", self.lines("| cell | ", 6)),
            _ => self.lines("", 24),
        }
    }

    fn page(&mut self) -> String {
        let blocks: Vec<String> = (0..60).map(|_| self.block()).collect();
        blocks.join("\n") + "\n[manual]: https://example.org/manual\n"
    }
}

fn main() {
    let numbers: Vec<u64> = std::env::args().skip(1).map(|word| word.parse().unwrap()).collect();
    let mut author = Author { state: numbers[0], words: WORDS.split(' ').collect() };
    let pages: Vec<String> = (0..40).map(|_| author.page()).collect();
    let mut rendered = String::new();
    let mut size = 0;
    for page in pages.iter().cycle().take(numbers[1] as usize) {
        rendered.clear();
        html::push_html(&mut rendered, Parser::new_ext(page, Options::ENABLE_TABLES));
        size += rendered.len();
    }
    println!("{size}\n{rendered}");
}
