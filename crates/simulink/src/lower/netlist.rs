//! The hierarchy flattened into nodes, with ports, Goto and From joined by links.

use std::hash::BuildHasher;
use std::ops::Range;

use mutagrid_diagram::{Block, Port, System};
use mutagrid_formalism::{Code, Diagnostic};
use rustc_hash::FxBuildHasher;

use crate::blocks::{self, Control, Position, Spec};
use crate::path;

pub(crate) type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub node: NodeId,
    pub port: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link<'a> {
    pub to: Port,
    pub from: Source,
    pub label: Option<&'a str>,
}

#[derive(Debug)]
pub(crate) struct Node<'a> {
    pub block: &'a Block,
    pub spec: &'static Spec,
    pub control: Option<Control>,
    pub parent: Option<NodeId>,
    /// The nearest conditional or iterator subsystem around it.
    pub context: Option<NodeId>,
    /// A subsystem's own blocks, in the order of the file.
    pub children: Range<NodeId>,
    pub links: Vec<Link<'a>>,
    /// The same in every mutant.
    pub key: u64,
    is_commented: bool,
    port_number: Option<usize>,
}

impl<'a> Node<'a> {
    pub(crate) fn link(&self, port: Port) -> Option<&Link<'a>> {
        self.links.iter().find(|link| link.to == port)
    }

    /// The block's own value, else the file's default, else Simulink's.
    pub(crate) fn parameter(&self, name: &str) -> &'a str {
        self.block.parameter(name).or_else(|| self.spec.default(name)).unwrap_or("")
    }

    /// The number of a port block, from 0.
    pub(crate) fn port_number(&self) -> Option<usize> {
        self.port_number
    }

    /// The number of the last input that has a wire.
    pub(crate) fn wired_inputs(&self) -> usize {
        self.links.iter().map(|link| if let Port::Data(port) = link.to { port + 1 } else { 0 }).max().unwrap_or(0)
    }

    fn is_chart(&self) -> bool {
        self.spec.name == "Chart"
    }

    pub(crate) fn is(&self, kind: &str) -> bool {
        &*self.block.kind == kind && !self.is_commented
    }
}

#[derive(Debug, Default)]
pub(crate) struct Netlist<'a> {
    pub nodes: Vec<Node<'a>>,
    pub root: Range<NodeId>,
    pub problems: Vec<(NodeId, Diagnostic)>,
}

impl<'a> Netlist<'a> {
    pub(crate) fn new(root: &'a System) -> Self {
        let mut netlist = Netlist::default();
        netlist.root = netlist.add(root, None, None);
        netlist.wire(root, netlist.root.start);
        netlist.join_tags();
        netlist
    }

    fn add(&mut self, system: &'a System, parent: Option<NodeId>, context: Option<NodeId>) -> Range<NodeId> {
        let position = match parent {
            None => Position::Root,
            Some(parent) if self.nodes[parent].is_chart() => Position::Chart,
            _ if parent == context => Position::Conditional,
            _ => Position::Virtual,
        };
        let ids = self.nodes.len()..self.nodes.len() + system.blocks.len();
        let parent_key = parent.map(|parent| self.nodes[parent].key);
        for block in &system.blocks {
            let (spec, key) = (blocks::spec(block, position), FxBuildHasher.hash_one((parent_key, &block.name)));
            self.nodes.push(Node {
                block,
                spec,
                control: blocks::control(block),
                parent,
                context,
                children: 0..0,
                links: Vec::new(),
                key,
                is_commented: blocks::is_commented(block),
                port_number: block
                    .parameter("Port")
                    .unwrap_or("1")
                    .trim()
                    .parse::<usize>()
                    .ok()
                    .and_then(|port| port.checked_sub(1)),
            });
        }
        for id in ids.clone() {
            let Node { block, spec, .. } = self.nodes[id];
            if let Some(inner) = block.system.as_ref().filter(|_| spec.has_contents()) {
                self.nodes[id].children = self.add(inner, Some(id), if spec.is_virtual() { context } else { Some(id) });
            }
        }
        ids
    }

    fn wire(&mut self, system: &'a System, first: NodeId) {
        let is_in_chart =
            self.nodes.get(first).and_then(|node| node.parent).is_some_and(|id| self.nodes[id].is_chart());
        for wire in system.wires.iter().filter(|_| !is_in_chart) {
            let (from, to) = (first + wire.from.block, first + wire.to.block);
            if self.nodes[to].link(wire.to.port).is_some() {
                let message = format!("two lines end at input {}; remove one", wire.to.port);
                self.problems.push((to, Diagnostic::new(Code::InvalidStructure, message)));
            } else if let Some(from) = self.source(from, wire.from.port) {
                self.nodes[to].links.push(Link { to: wire.to.port, from, label: wire.label.as_deref() });
            }
        }
        for id in first..first + system.blocks.len() {
            let Node { block, ref children, .. } = self.nodes[id];
            let Some(inner) = block.system.as_ref().filter(|_| !children.is_empty()) else { continue };
            let children = children.clone();
            for child in children.clone() {
                let node = &self.nodes[child];
                let number = node.port_number().filter(|_| node.is("Inport") || node.is("InportShadow"));
                let outer = number.and_then(|number| self.nodes[id].link(Port::Data(number))).copied();
                self.nodes[child].links.extend(outer.map(|link| Link { to: Port::Data(0), ..link }));
            }
            self.wire(inner, children.start);
        }
    }

    /// What stands behind an output port: for a virtual subsystem, its Outport block.
    pub(crate) fn source(&self, node: NodeId, port: Port) -> Option<Source> {
        let spec = self.nodes[node].spec;
        match port {
            Port::Data(port) if spec.has_contents() && spec.is_virtual() => {
                self.outport(node, port).map(|node| Source { node, port: 0 })
            }
            Port::Data(port) => Some(Source { node, port }),
            _ => Some(Source { node, port: Source::STATE_PORT }),
        }
    }

    fn outport(&self, subsystem: NodeId, number: usize) -> Option<NodeId> {
        self.children(subsystem, "Outport").find(|&child| self.nodes[child].port_number() == Some(number))
    }

    pub(crate) fn children(&self, subsystem: NodeId, kind: &str) -> impl Iterator<Item = NodeId> {
        self.nodes[subsystem].children.clone().filter(move |&child| self.nodes[child].is(kind))
    }

    /// The port blocks of one kind among `nodes`, by number.
    pub(crate) fn ports(&self, nodes: Range<NodeId>, kind: &str) -> Vec<NodeId> {
        let mut ports: Vec<NodeId> = nodes.filter(|&node| self.nodes[node].is(kind)).collect();
        ports.sort_by_key(|&port| self.nodes[port].port_number());
        ports
    }

    fn join_tags(&mut self) {
        let of_kind = |kind| (0..self.nodes.len()).filter(|&id| self.nodes[id].is(kind)).collect::<Vec<_>>();
        let (froms, gotos, visibilities) = (of_kind("From"), of_kind("Goto"), of_kind("GotoTagVisibility"));
        let mut tags: rustc_hash::FxHashMap<(&str, Reach), NodeId> = Default::default();
        for goto in gotos {
            let tag = self.nodes[goto].parameter("GotoTag");
            let reach = match self.nodes[goto].parameter("TagVisibility") {
                "global" => Some(Reach::Global),
                "scoped" => self.scope(goto, tag, &visibilities),
                _ => Some(Reach::Local(self.nodes[goto].parent)),
            };
            if let Some(first) = reach.and_then(|reach| tags.insert((tag, reach), goto)) {
                let message = format!("the Goto tag `{tag}` is also that of `{}`; rename one", self.path(first));
                self.problems.push((goto, Diagnostic::new(Code::DuplicateTag, message)));
            }
        }
        for from in froms {
            let tag = self.nodes[from].parameter("GotoTag");
            let reaches = [
                Some(Reach::Local(self.nodes[from].parent)),
                self.scope(from, tag, &visibilities),
                Some(Reach::Global),
            ];
            let Some(&goto) = reaches.into_iter().flatten().find_map(|reach| tags.get(&(tag, reach))) else { continue };
            if self.nodes[goto].context == self.nodes[from].context {
                self.nodes[from].links.push(Link {
                    to: Port::Data(0),
                    from: Source { node: goto, port: 0 },
                    label: None,
                });
            } else {
                let message =
                    format!("its Goto `{}` is across the edge of a conditional subsystem; use a port", self.path(goto));
                self.problems.push((from, Diagnostic::new(Code::UnsupportedFeature, message)));
            }
        }
    }

    /// The nearest system at or above a block that declares a scoped tag.
    fn scope(&self, node: NodeId, tag: &str, visibilities: &[NodeId]) -> Option<Reach> {
        let declares = |system: Option<NodeId>| {
            visibilities.iter().any(|&id| self.nodes[id].parent == system && self.nodes[id].parameter("GotoTag") == tag)
        };
        self.ancestors(node).map(Some).chain([None]).find(|&system| declares(system)).map(Reach::Scoped)
    }

    /// The subsystems around a node, innermost first.
    pub(crate) fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.nodes[node].parent, |&id| self.nodes[id].parent)
    }

    pub(crate) fn blocks_down_to(&self, node: NodeId) -> Vec<&'a Block> {
        let mut blocks: Vec<_> =
            [node].into_iter().chain(self.ancestors(node)).map(|id| self.nodes[id].block).collect();
        blocks.reverse();
        blocks
    }

    pub(crate) fn path(&self, node: NodeId) -> String {
        path::join(self.blocks_down_to(node))
    }

    /// None if the route leads into a block whose contents are not simulated.
    pub(crate) fn node_on(&self, route: &[usize]) -> Option<NodeId> {
        let (first, rest) = route.split_first()?;
        rest.iter().try_fold(self.root.start + first, |node, &index| self.nodes[node].children.clone().nth(index))
    }

    /// The name of the signal on a link: its own, or the one that it had before the blocks that only pass it on.
    pub(crate) fn label(&self, link: &Link<'a>) -> Option<&'a str> {
        let mut link = *link;
        // Bounded, since tags can be wired in a circle.
        for _ in 0..self.nodes.len() {
            if let Some(label) = link.label.filter(|label| !label.is_empty() && !label.starts_with('<')) {
                return Some(label);
            }
            let node = &self.nodes[link.from.node];
            link = match &*node.block.kind {
                "BusSelector" if node.parameter("OutputAsBus") != "on" => {
                    return node.parameter("OutputSignals").split(',').nth(link.from.port)?.rsplit('.').next();
                }
                // A chart's outputs go by the names of its data, which its Outport blocks have too.
                "SubSystem" if node.children.is_empty() || node.is_chart() => {
                    let number = (link.from.port + 1).to_string();
                    let mut outports =
                        node.block.system.as_ref()?.blocks.iter().filter(|block| &*block.kind == "Outport");
                    return outports
                        .find(|block| block.parameter("Port").unwrap_or("1") == number)
                        .map(|block| &*block.name);
                }
                "SubSystem" => *self.nodes[self.outport(link.from.node, link.from.port)?].link(Port::Data(0))?,
                "Inport" | "InportShadow" | "Outport" | "From" | "Goto" | "SignalSpecification" => {
                    *node.link(Port::Data(0))?
                }
                _ => return None,
            };
        }
        None
    }

    /// By node: whether its outputs can reach one of `sinks`.
    pub(crate) fn upstream_of(&self, mut sinks: Vec<NodeId>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        while let Some(id) = sinks.pop() {
            if !std::mem::replace(&mut reached[id], true) {
                let node = &self.nodes[id];
                sinks.extend(node.links.iter().map(|link| link.from.node).chain(node.parent));
                sinks.extend(node.children.clone().filter(|_| !node.spec.is_virtual()));
            }
        }
        reached
    }
}

impl Source {
    pub(crate) const STATE_PORT: usize = usize::MAX;
}

/// Where a Goto tag is visible, with the subsystem that bounds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Local(Option<NodeId>),
    Scoped(Option<NodeId>),
    Global,
}
