//! One random graph, written in every format and dialect, has one answer.

use fastrand::Rng;

use crate::graph_files::read;
use crate::support::packing::in_every_container;
use crate::support::{as_people_save, seeds};

struct Graph {
    /// Symmetric, with an empty diagonal.
    joined: Vec<Vec<bool>>,
    /// In a random order and direction.
    edges: Vec<[usize; 2]>,
    names: Vec<String>,
}

impl Graph {
    fn random(random: &mut Rng) -> Self {
        let size = random.choice([10, 25, 60, 300]).unwrap();
        let (mut joined, mut edges) = (vec![vec![false; size]; size], Vec::new());
        while edges.len() < 3 * size {
            let [a, b] = [random.usize(..size), random.usize(..size)];
            if a != b && !joined[a][b] {
                (joined[a][b], joined[b][a]) = (true, true);
                edges.push([a, b]);
            }
        }
        let style = random.u8(..5);
        let name = |vertex: usize| match style {
            0 => vertex.to_string(),
            1 => (7_000_000_000 + 7919 * vertex).to_string(),
            2 => format!("user_{vertex}"),
            3 => format!("Ünal{vertex}é"),
            _ => String::from_iter(format!("{vertex:03}").bytes().map(|it| char::from(it + 55))),
        };
        Self { joined, edges, names: (0..size).map(name).collect() }
    }

    fn neighbours(&self, vertex: usize) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(move |&other| self.joined[vertex][other])
    }

    fn triangles(&self) -> u64 {
        let common =
            |&[a, b]: &[usize; 2]| self.neighbours(a).filter(|&c| self.joined[b][c]).count();
        self.edges.iter().map(common).sum::<usize>() as u64 / 3
    }

    /// A line for each edge. In `row`, `<A>` and `<B>` stand for the names, `<1A>` and `<1B>` for
    /// the numbers from 1, `<N>` for the row's number and `<W>` for a weight.
    fn each_edge(&self, row: &str) -> String {
        let line = |(number, &[a, b]): (usize, &[usize; 2])| {
            row.replace("<1A>", &(a + 1).to_string())
                .replace("<1B>", &(b + 1).to_string())
                .replace("<N>", &number.to_string())
                .replace("<W>", &(1 + (a * b) % 7).to_string())
                .replace("<A>", &self.names[a])
                .replace("<B>", &self.names[b])
                + "\n"
        };
        self.edges.iter().enumerate().map(line).collect()
    }

    fn each_vertex(&self, line: impl Fn(usize, &str) -> String) -> String {
        self.names.iter().enumerate().map(|(vertex, name)| line(vertex, name) + "\n").collect()
    }

    /// A line for each vertex: its `start`, and each neighbour's `entry`.
    fn lists(&self, start: impl Fn(&str) -> String, entry: impl Fn(usize) -> String) -> String {
        self.each_vertex(|vertex, name| {
            start(name) + &String::from_iter(self.neighbours(vertex).map(&entry))
        })
    }

    fn matrix(&self, separator: &str, cells: [&str; 2], has_names: bool) -> String {
        let rows = self.each_vertex(|vertex, name| {
            let row = self.joined[vertex].iter().map(|&is_joined| cells[usize::from(is_joined)]);
            Vec::from_iter(has_names.then_some(name).into_iter().chain(row)).join(separator)
        });
        let header = format!("{separator}{}\n", self.names.join(separator));
        if has_names { header + &rows } else { rows }
    }
}

/// What stands above the rows, and a row.
const EDGE_LISTS: [(&str, &str); 19] = [
    ("", "<A> <B>"),
    ("# FromNodeId\tToNodeId\n", "<A>\t<B>"),
    ("", "<A>,<B>,0.<W>"),
    ("", "<A> <B> 0,<W>"),
    ("", "<A>;<B>;0,<W>"),
    ("", "<A>|<B>"),
    ("", "<A> <B> {'weight': <W>, 'kind': 'x'}"),
    ("", "<A>,<B>,{}"),
    ("", "<A> -> <B>"),
    ("", "<A> pp <B>"),
    ("", "<A>\tinteracts with\t<B>"),
    ("", "('<A>', '<B>')"),
    ("", "<1A>.0,<1B>"),
    ("% sym positive\n", "<1A> <1B> <W> 1200000000"),
    (",u,v\n", "<N>,<A>,<B>"),
    ("\"\",\"from\",\"to\"\n", "\"<N>\",\"<A>\",\"<B>\""),
    ("\"from\" \"to\"\n", "\"<N>\" \"<A>\" \"<B>\""),
    ("Source,Target,Type,Id,Label,Weight\n", "<A>,<B>,Undirected,<N>,,<W>.0"),
    ("sep=;\nLinks of March;;;\n;;;\nid;tags;source;target\n", "<N>;x,y;<A>;<B>"),
];

fn in_every_format(graph: &Graph) -> Vec<String> {
    let (size, count) = (graph.names.len(), graph.edges.len());
    let edges = |row| graph.each_edge(row);
    let vertices = |row: &str| {
        graph
            .each_vertex(|at, name| row.replace("<1A>", &(at + 1).to_string()).replace("<A>", name))
    };
    let metis = |flags: &str, start: &str, weight: &str| {
        let rows = graph.lists(|_| start.to_owned(), |other| format!(" {}{weight}", other + 1));
        format!("% demo\n{size} {count}{flags}\n{rows}")
    };
    let adjacency = |separator| {
        graph.lists(str::to_owned, |other| format!("{separator}{}", graph.names[other]))
    };
    let mut files = Vec::from_iter(EDGE_LISTS.map(|(above, row)| above.to_owned() + &edges(row)));
    files.extend([
        format!("%%MatrixMarket matrix coordinate integer general\n{size} {size} {count}\n{}", edges("<1A> <1B> <W>")),
        metis("", "", ""),
        metis(" 1", "", " 500"),
        metis(" 010", "0", ""),
        metis(" 111 2", "9 0 700", " 2"),
        format!("c demo\np edge {size} {count}\n{}", edges("e <1A> <1B>")),
        format!("p sp {size} {}\n{}", 2 * count, edges("a <1A> <1B> <W>\na <1B> <1A> <W>")),
        format!("*Vertices {size}\n{}*Edges\n{}", vertices("<1A> \"<A>\" 0.1 0.2"), edges("<1A> <1B> <W>")),
        format!("*vertices {size}\n*arcslist\n{}", edges("<1A> <1B>")),
        format!("*Vertices {size}\n*Matrix\n{}", graph.matrix(" ", ["0", "1"], false)),
        format!(
            "Creator \"x\"\ngraph [\n{}{}]\n",
            vertices("node [ id <1A> label \"<A>\" graphics [ x 1.5 ] ]"),
            edges("edge [\n source <1A>\n target <1B> value <W> ]")
        ),
        format!(
            "<?xml version=\"1.0\"?>\n<graphml><graph edgedefault=\"undirected\">\n{}{}</graph></graphml>\n",
            vertices("<node id=\"<A>\"/>"),
            edges("<edge source=\"<A>\" target=\"<B>\"><data key=\"d0\"><W></data></edge>")
        ),
        format!(
            "<gexf><graph><nodes>\n{}</nodes><edges>\n{}</edges></graph></gexf>\n",
            vertices("<node id=\"<1A>\" label=\"<A>\"/>"),
            edges("<edge id=\"<N>\" source=\"<1A>\" target=\"<1B>\" weight=\"<W>\"/>")
        ),
        adjacency(" "),
        adjacency(";"),
        graph.matrix(",", ["0", "1"], false),
        graph.matrix(" ", ["0.0e+00", "2.5e-01"], false),
        graph.matrix(",", ["0", "1"], true),
        graph.matrix(";", ["0", "0,5"], true),
        graph.matrix("\t", ["False", "True"], true),
    ]);
    files
}

pub fn samples() -> Vec<String> {
    let small = (0..).map(|seed| Graph::random(&mut Rng::with_seed(seed)));
    small
        .filter(|graph| graph.names.len() == 10)
        .take(2)
        .flat_map(|it| in_every_format(&it))
        .collect()
}

#[test]
fn every_format_gives_one_answer_and_no_warning() {
    for seed in seeds(40) {
        let random = &mut Rng::with_seed(seed);
        let graph = Graph::random(random);
        let expected = (graph.edges.len() as u64, graph.triangles());
        for file in in_every_format(&graph) {
            let mut forms = as_people_save(&file);
            // In METIS, a blank line is a vertex.
            forms.retain(|form| form.0 != "blank lines" || !file.starts_with("% demo"));
            if random.u8(..8) == 0 {
                forms = in_every_container(file.as_bytes());
            }
            for (form, saved) in [random.choice(forms).unwrap(), ("clean", file.clone().into())] {
                let start = Vec::from_iter(file.lines().take(6)).join("\n");
                let found =
                    read(saved).unwrap_or_else(|error| panic!("{seed}, {form}: {error}\n{start}"));
                assert_eq!(
                    (found.counts, found.warnings),
                    (expected, vec![]),
                    "{seed}, {form}:\n{start}"
                );
            }
        }
    }
}
