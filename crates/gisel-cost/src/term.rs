//! The kinds of work that have one price in a pass, whichever rule does them.

use gisel_combiner::Task;
use serde::{Deserialize, Serialize};

/// Terms whose prices are fitted together, and so are wrong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Group {
    /// Filling the worklist, and cleaning up after a combine.
    Driver,
    /// Entering the match table.
    Visits,
    /// Its steps.
    Table,
    /// What LLVM's flag for turning rules off costs.
    Switches,
    /// Known bits and sign bits.
    KnownBits,
    /// What a rule's C++ has done for it.
    Services,
    /// Work that LLVM 22 does not do.
    Foreign,
}

impl Group {
    /// Those that run inside the code of a rule.
    pub const IN_RULES: [Self; 2] = [Self::KnownBits, Self::Services];
}

macro_rules! terms {
    ($($group:ident { $($(#[$doc:meta])* $term:ident,)* })*) => {
        /// A kind of work.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum Term {
            $($($(#[$doc])* $term,)*)*
        }

        impl Term {
            pub const ALL: &[Self] = &[$($(Self::$term,)*)*];

            pub fn group(self) -> Group {
                match self {
                    $($(Self::$term)|* => Group::$group,)*
                }
            }
        }
    };
}

terms! {
    Driver {
        Round,
        /// Putting a block in post-order, which each round does anew.
        Block,
        /// Passing an instruction while the worklist is filled.
        Walk,
        SweepTest,
        Sweep,
        /// An instruction's way on to the worklist and off it.
        Queue,
        /// What that costs more when the worklist's hash table is crowded.
        CrowdedQueue,
        /// Moving an entry as that table grows.
        Rehash,
        /// What a firing costs outside its rule.
        Combine,
        CleanUpTest,
        CleanUpErasure,
        /// Offering the worklist an instruction after a combine.
        CleanUpPush,
        /// What erasing a dead instruction costs more if it has a source location.
        LocatedErasure,
    }
    Visits {
        VisitWithoutRules,
        VisitWithRules,
        /// Handing the builder a source location.
        LocatedVisit,
    }
    Table {
        /// Starting an attempt of a rule that is on, and giving it up.
        Attempt,
        AttemptOfRuleOff,
        /// Calling a rule's C++.
        Call,
        SourceTest,
        ConstantTest,
        SameTest,
        CppTest,
        PlainTest,
        /// What a firing costs more if the table's own steps apply it.
        DeclaredCombine,
        HandWrittenCombine,
    }
    Switches {
        /// Once any rule is off, every attempt searches the set of those that are.
        SwitchLookup,
        /// The set has a word for each 128 ids. This is for a search that finds its word.
        SwitchHit,
        /// And this for one that goes past the last.
        SwitchOverrun,
    }
    KnownBits {
        Query,
        CutNode,
        ConstantNode,
        LoadNode,
        PhiNode,
        CastNode,
        LogicNode,
        SumNode,
        ProductNode,
        ShiftNode,
        OtherNode,
        ShiftAmount,
        SignNode,
    }
    Services {
        CseLookup,
        Build,
        Edit,
        Erase,
        /// Above level `basic`, the observer notes the inputs of what is edited or erased.
        NotedEdit,
        /// A call of a rule's C++ hands the builder the location again.
        LocatedCall,
        LocatedBuild,
    }
    Foreign {
        OpcodeTest,
        /// Finding an operand's definition, and testing its opcode.
        OperandTest,
        /// An insertion into a `DenseMap`.
        RequeueWork,
        /// A search of a cache of known bits, or an entry in it.
        CacheAccess,
    }
}

impl Term {
    /// Those that are counted for each rule, under the same names.
    pub const OF_TASKS: [(Self, Task); 23] = {
        macro_rules! same {
            ($($name:ident)*) => { [$((Self::$name, Task::$name)),*] };
        }
        same!(
            Query CutNode ConstantNode LoadNode PhiNode CastNode LogicNode SumNode ProductNode
            ShiftNode OtherNode ShiftAmount SignNode CacheAccess
            SourceTest ConstantTest SameTest CppTest PlainTest
            CseLookup Build Edit Erase
        )
    };

    /// Those of a table of version 1. Its rules' prices are averages that include all the others.
    pub const OF_VERSION_1: [Self; 21] = {
        use Term::*;
        [
            Round,
            Block,
            Walk,
            SweepTest,
            Sweep,
            Queue,
            CrowdedQueue,
            Rehash,
            VisitWithoutRules,
            VisitWithRules,
            Attempt,
            AttemptOfRuleOff,
            SwitchLookup,
            Combine,
            HandWrittenCombine,
            CleanUpTest,
            CleanUpErasure,
            CleanUpPush,
            OpcodeTest,
            OperandTest,
            RequeueWork,
        ]
    };

    pub fn of(group: Group) -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied().filter(move |term| term.group() == group)
    }
}
