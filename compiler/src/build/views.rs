//! Compiles in what is known of the layouts of views: their strides, and a short last axis, as in an array of points.

use fajin_vm::bytecode::{Axis, Slot, ViewType};

use crate::ir::{Graph, Kind, Module};

/// A longer row is as well off as a dimension.
const LONGEST_SHORT_ROW: u64 = 16;
const LONGEST_STRIDE: u64 = 1 << 30;

/// `known` has the extent and the stride of each dimension.
pub(super) fn specialise(module: &mut Module<'_>, known: &[[Option<u64>; 2]]) {
    let mut end = known.len();
    for (number, slot) in module.slots.iter_mut().enumerate().rev().filter(|_| !known.is_empty()) {
        let Slot::View(view) = slot else { continue };
        let own = &known[end - view.strides.len()..end];
        for (stride, &[_, given]) in view.strides.iter_mut().zip(own) {
            *stride = given.filter(|&given| *stride == 0 && given <= LONGEST_STRIDE).unwrap_or(*stride);
        }
        let row = take_short_row(view, own);
        for function in module.functions.iter_mut().chain([&mut module.main]) {
            for access in function.graph.accesses.iter_mut().filter(|access| access.slot as usize == number) {
                access.axes.iter_mut().zip(view.axes().chain(row)).for_each(|(axis, new)| *axis = new);
            }
            if let Some(row) = row {
                drop_dimension(&mut function.graph, end as u32 - 1, row.extent);
                make_components(&mut function.graph, number as u32, view.strides.len());
            }
        }
        end -= own.len();
    }
}

/// Moves the last dimension into the element, so that a tier may read whole rows.
fn take_short_row(view: &mut ViewType, known: &[[Option<u64>; 2]]) -> Option<Axis> {
    let &[.., _, [Some(extent @ 2..=LONGEST_SHORT_ROW), _]] = known else { return None };
    let stride = view.strides.last().copied().filter(|&stride| stride == view.element_bytes)?;
    view.strides.pop();
    view.element_bytes *= extent;
    Some(Axis { extent: extent as u32, stride })
}

fn drop_dimension(graph: &mut Graph<'_>, dropped: u32, extent: u32) {
    for node in &mut graph.nodes {
        node.kind = match node.kind {
            Kind::Extent(dimension) if dimension == dropped => Kind::Constant(extent.into()),
            Kind::Extent(dimension) if dimension > dropped => Kind::Extent(dimension - 1),
            kind => kind,
        };
    }
}

/// A known place in a row becomes a component. Its axis stays, with no stride, for the sake of reports.
fn make_components(graph: &mut Graph<'_>, slot: u32, row: usize) {
    for id in graph.ids() {
        let (Kind::Load(number) | Kind::Store(number) | Kind::Atomic(_, number)) = graph[id].kind else { continue };
        let place = graph[id].operands.get(row).and_then(|&index| graph.as_constant(index));
        let access = &mut graph.accesses[number as usize];
        if let Some(place) = place.filter(|&place| access.slot == slot && place < access.axes[row].extent.into()) {
            let bytes = place * std::mem::take(&mut access.axes[row].stride);
            access.components.iter_mut().for_each(|component| *component += bytes);
        }
    }
}
