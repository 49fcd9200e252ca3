//! Numbers the places in the source that a running kernel may report, each with the calls that led there.

use fajin_vm::storage::ScalarField;

use super::Message;
use crate::Interp;
use crate::source::{Location, Name};

#[derive(Default)]
pub struct Sites {
    sites: Vec<Site>,
    /// The call that is being inlined.
    caller: Option<u32>,
}

struct Site {
    location: Option<Location>,
    caller: Option<u32>,
    detail: Detail,
}

/// What the host needs in order to word a report from a site.
pub enum Detail {
    None,
    /// With the field's name.
    Access(ScalarField, Name),
    /// With the name of the kernel's parameter, if the array is one.
    ArrayAccess {
        parameter: Option<Name>,
        rank: usize,
    },
    /// Of a `for` that runs at run time.
    For {
        is_serialized: bool,
    },
    While,
    /// Of a `print` or an `assert`.
    Message(Message),
    /// Of a check that fails without `debug`, with its help.
    Warning(Message, &'static str),
}

impl Sites {
    pub fn detail(&self, site: u32) -> &Detail {
        self.sites.get(site as usize).map_or(&Detail::None, |site| &site.detail)
    }

    pub fn count(&self) -> u32 {
        self.sites.len() as u32
    }

    /// Names the field or the array of an access, for a message.
    pub fn accessed(&self, site: u32) -> String {
        match self.detail(site) {
            Detail::Access(_, name) => format!("`{name}`"),
            Detail::ArrayAccess { parameter: Some(name), .. } => format!("the array `{name}`"),
            Detail::ArrayAccess { .. } => "an array".into(),
            _ => "a field".into(),
        }
    }

    /// The file and the line of a site in the program's own code, for a message.
    pub fn line(&self, site: u32) -> String {
        self.own_location(site).map_or("a library function".into(), |location| location.path_and_line())
    }

    /// The site, or the call in the program's own code that led to it.
    pub fn own_location(&self, site: u32) -> Option<Location> {
        self.trace(site).into_iter().find(|location| !location.source.is_library)
    }

    /// The site, then the calls that led to it.
    pub fn trace(&self, site: u32) -> Vec<Location> {
        let chain = std::iter::successors(self.sites.get(site as usize), |site| self.sites.get(site.caller? as usize));
        chain.filter_map(|site| site.location.clone()).collect()
    }
}

impl Interp {
    /// Makes the marked operation the site of the steps that follow.
    pub(crate) fn site(&mut self, detail: Detail) -> u32 {
        let location = self.location();
        let stage = self.stage();
        let site = stage.sites.sites.len() as u32;
        stage.sites.sites.push(Site { location, caller: stage.sites.caller, detail });
        stage.builder.set_site(site);
        site
    }

    /// Warns once about the marked operation, or about the call in the program's own code that led to it.
    pub(super) fn warn_while_staging(&mut self, message: &str, help: &'static str) {
        let (here, stage) = (self.location(), self.stage());
        if !stage.is_probing {
            let callers = stage.sites.caller.map(|call| stage.sites.trace(call)).unwrap_or_default();
            let trace = here.into_iter().chain(callers).skip_while(|location| location.source.is_library).collect();
            self.warn_once(trace, help, message);
        }
    }

    /// Stages a function's body as one called from the marked operation.
    pub(crate) fn inlining<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let (call, here) = (self.site(Detail::None), self.python.here.clone());
        let outer = self.stage().sites.caller.replace(call);
        let result = body(self);
        (self.stage().sites.caller, self.python.here) = (outer, here);
        self.builder().set_site(call);
        result
    }
}
