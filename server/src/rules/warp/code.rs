//! The warp code that a file can see, read once for all the warp rules.

use std::cell::OnceCell;

use super::operations::{self, Operation, OperationKind};
use super::reach::Reach;
use crate::api::HipVersion;
use crate::compat::WarpStrategy;
use crate::rules::{Context, File, Fix};
use crate::semantic::Dependence;
use crate::syntax::{Dialect, FileKind, Run, Token};

/// The first HIP with the `_sync` functions.
const HAS_MASKS_FROM: HipVersion = HipVersion::new(6, 2);

pub(crate) struct WarpCode<'a> {
    /// Of all visible files.
    pub(super) operations: Vec<Operation<'a>>,
    is_for_wavefronts: OnceCell<bool>,
    pub(super) reach: OnceCell<Reach<'a>>,
    pub(super) port_of_file: OnceCell<Fix>,
}

impl<'a> Context<'a> {
    pub(super) fn warp_code(&self) -> &WarpCode<'a> {
        self.warp_code.get_or_init(|| WarpCode {
            operations: operations::find(self),
            is_for_wavefronts: OnceCell::new(),
            reach: OnceCell::new(),
            port_of_file: OnceCell::new(),
        })
    }

    /// The operations of the checked file.
    pub(super) fn warp_operations(&self) -> impl Iterator<Item = Operation<'a>> {
        let all = self.warp_code().operations.iter().copied();
        all.filter(|operation| self.is_here(operation.name))
    }

    pub(super) fn warp_operation_at(&self, name: Token<'a>) -> Option<Operation<'a>> {
        let all = &self.warp_code().operations;
        let first = all.partition_point(|operation| operation.name.span() < name.span());
        let same_place = all[first..].iter().take_while(|found| found.name.span() == name.span());
        same_place.copied().find(|operation| operation.name == name)
    }

    /// What an expression is made of, with the warp's size and lanes as the port leaves them.
    pub(super) fn dependence(&self, expression: Run<'a>) -> Dependence {
        self.semantics().dependence(expression, &|name| {
            let operation = self.warp_operation_at(name)?;
            Some(match operation.kind {
                _ if self.is_held_to_32(operation) => Dependence::NONE,
                OperationKind::Size | OperationKind::Property => Dependence::WARP_SIZE,
                OperationKind::LaneId => Dependence::LANE,
                _ => Dependence::NONE,
            })
        })
    }

    /// The number of bits of an integer expression.
    pub(super) fn bits(&self, expression: Run<'a>) -> Option<i64> {
        self.semantics().number_of(expression)?.integer_bits()
    }

    /// Whether the compatibility header already keeps this operation to 32 lanes.
    pub(super) fn is_held_to_32(&self, operation: Operation) -> bool {
        operation.is_ours() && *self.warp == WarpStrategy::Lanes32
    }

    pub(super) fn is_here(&self, token: Token) -> bool {
        std::ptr::eq(token.source(), self.source)
    }

    /// Whether somebody wrote the code for HIP, so that `__shfl` and `warpSize` mean the real
    /// wavefront. No strategy applies to such code. A file that only had its names changed is
    /// known by CUDA's masks, and one that cuhip ported by the compatibility header's names. Code that
    /// is built through the project's own layer runs on real wavefronts already.
    pub(super) fn is_for_wavefronts(&self) -> bool {
        let code = self.warp_code();
        *code.is_for_wavefronts.get_or_init(|| {
            let is_hip = |file: &File| {
                file.source.dialect() == Dialect::Hip || file.kind() == Some(FileKind::HipSource)
            };
            let has_cuda_names =
                || self.source.toolkit_names().any(|name| crate::api::by_cuda(name).is_some());
            let is_for_amd = |operation: &Operation| {
                let name = operation.name;
                self.configuration.is_written_for_amd(name.source(), name.span().start)
            };
            let has_amd_branch =
                || code.operations.iter().any(is_for_amd) && !self.configuration.is_translated();
            self.configuration.layer().is_some()
                || (is_hip(self.file)
                    || !has_cuda_names() && self.files().any(is_hip)
                    || has_amd_branch())
                    && !code.operations.iter().any(|&operation| self.comes_from_cuda(operation))
        })
    }

    /// Whether the port gives this code warps of 32 lanes.
    pub(super) fn keeps_32_lanes(&self) -> bool {
        !self.is_for_wavefronts() && *self.warp == WarpStrategy::Lanes32
    }

    pub(super) fn comes_from_cuda(&self, operation: Operation<'a>) -> bool {
        if operation.is_ours() {
            return operation.kind != OperationKind::Barrier;
        }
        operation.mask().is_some_and(|mask| match self.bits(mask) {
            Some(bits) => bits <= 32,
            None => self.target.version() < HAS_MASKS_FROM,
        })
    }

    /// Whether HIP itself has this function, so that code written for HIP may call it.
    pub(super) fn hip_has(&self, operation: Operation) -> bool {
        let since = match operation.our_name {
            "cuhip_uni_sync" => return false,
            name if name == "cuhip_syncwarp" || name.starts_with("cuhip_reduce") => {
                HipVersion::new(7, 0)
            }
            _ if operation.is_synchronising() => HAS_MASKS_FROM,
            _ => HipVersion::OLDEST,
        };
        self.target.version() >= since
    }
}
