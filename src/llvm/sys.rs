//! Safe handles on LLVM's C API, for reading a module that the verifier has accepted.
//!
//! inkwell's own handles lack constant expressions, shuffle masks, switch cases and sync scopes.
//! A method that needs a certain kind of value says so, and callers match on the kind first.
#![allow(unsafe_code)]

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::*;
pub use inkwell::llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate, LLVMTypeKind,
    LLVMValueKind,
};
use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::iter::successors;
use std::marker::PhantomData;

/// Its context frees it. inkwell's `Module` has a destructor that would link LLVM's JIT into the library.
pub struct Module<'c>(pub LLVMModuleRef, pub PhantomData<&'c ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Val<'m>(LLVMValueRef, PhantomData<&'m ()>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty<'m>(LLVMTypeRef, PhantomData<&'m ()>);

#[derive(Clone, Copy)]
pub struct DataLayout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

/// Defines methods that pass the handle and their arguments to one C function, and convert its answer.
macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident($($arg:ident: $ty:ty),*) -> $result:ty = $convert:expr, $function:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(self $(, $arg: $ty)*) -> $result {
            // SAFETY: the handle lives as long as its module, and is of the kind that the method needs.
            $convert(unsafe { $function(self.0 $(, $arg)*) })
        }
    )*};
}

fn val<'m>(raw: LLVMValueRef) -> Val<'m> {
    Val(raw, PhantomData)
}

fn some<'m>(raw: LLVMValueRef) -> Option<Val<'m>> {
    (!raw.is_null()).then(|| val(raw))
}

fn block<'m>(raw: LLVMBasicBlockRef) -> Val<'m> {
    // SAFETY: only changes the pointer's type.
    val(unsafe { LLVMBasicBlockAsValue(raw) })
}

fn ty<'m>(raw: LLVMTypeRef) -> Ty<'m> {
    Ty(raw, PhantomData)
}

fn yes(answer: LLVMBool) -> bool {
    answer != 0
}

fn same<T>(answer: T) -> T {
    answer
}

/// # Safety
/// `start` is null, or points to `length` bytes that live for `'m`.
unsafe fn bytes<'m>(start: *const c_char, length: usize) -> &'m [u8] {
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// # Safety
/// `message` was allocated by LLVM, and is not used again.
pub unsafe fn take_message(message: *mut c_char) -> String {
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

unsafe extern "C" {
    // llvm-sys declares the second parameter as a number.
    #[link_name = "LLVMGetRawDataValues"]
    fn raw_data_values(constant: LLVMValueRef, size: *mut usize) -> *const c_char;
}

pub fn functions<'m>(module: &'m Module) -> impl Iterator<Item = Val<'m>> {
    // SAFETY: walks a list of the borrowed module.
    successors(some(unsafe { LLVMGetFirstFunction(module.0) }), |f| some(unsafe { LLVMGetNextFunction(f.0) }))
}

impl<'m> Val<'m> {
    getters! {
        kind() -> LLVMValueKind = same, LLVMGetValueKind;
        ty() -> Ty<'m> = ty, LLVMTypeOf;
        // Instructions and constant expressions.
        operand(index: u32) -> Self = val, LLVMGetOperand;
        operand_count() -> u32 = |count| count as u32, LLVMGetNumOperands;
        instruction_opcode() -> LLVMOpcode = same, LLVMGetInstructionOpcode;
        constant_opcode() -> LLVMOpcode = same, LLVMGetConstOpcode;
        source_element() -> Ty<'m> = ty, LLVMGetGEPSourceElementType;
        is_in_bounds() -> bool = yes, LLVMIsInBounds;
        // Instructions, each of its own opcodes.
        next() -> Option<Self> = some, LLVMGetNextInstruction;
        no_signed_wrap() -> bool = yes, LLVMGetNSW;
        no_unsigned_wrap() -> bool = yes, LLVMGetNUW;
        takes_fast_math() -> bool = yes, LLVMCanValueUseFastMathFlags;
        fast_math() -> u32 = same, LLVMGetFastMathFlags;
        int_predicate() -> LLVMIntPredicate = same, LLVMGetICmpPredicate;
        float_predicate() -> LLVMRealPredicate = same, LLVMGetFCmpPredicate;
        alignment() -> u32 = same, LLVMGetAlignment;
        is_volatile() -> bool = yes, LLVMGetVolatile;
        ordering() -> LLVMAtomicOrdering = same, LLVMGetOrdering;
        success_ordering() -> LLVMAtomicOrdering = same, LLVMGetCmpXchgSuccessOrdering;
        failure_ordering() -> LLVMAtomicOrdering = same, LLVMGetCmpXchgFailureOrdering;
        sync_scope() -> u32 = same, LLVMGetAtomicSyncScopeID;
        atomic_operation() -> LLVMAtomicRMWBinOp = same, LLVMGetAtomicRMWBinOp;
        allocated() -> Ty<'m> = ty, LLVMGetAllocatedType;
        mask_length() -> u32 = same, LLVMGetNumMaskElements;
        mask(index: u32) -> Option<usize> = |lane| usize::try_from(lane).ok(), LLVMGetMaskValue;
        incoming_count() -> u32 = same, LLVMCountIncoming;
        incoming_value(index: u32) -> Self = val, LLVMGetIncomingValue;
        incoming_block(index: u32) -> Self = block, LLVMGetIncomingBlock;
        successor_count() -> u32 = same, LLVMGetNumSuccessors;
        successor(index: u32) -> Self = block, LLVMGetSuccessor;
        /// The value that leads a switch to successor `index`, from 1.
        case(index: u32) -> Self = val, LLVMGetSwitchCaseValue;
        callee() -> Self = val, LLVMGetCalledValue;
        called_type() -> Ty<'m> = ty, LLVMGetCalledFunctionType;
        argument_count() -> u32 = same, LLVMGetNumArgOperands;
        // Constants.
        small_int() -> u64 = same, LLVMConstIntGetZExtValue;
        signed_int() -> i64 = same, LLVMConstIntGetSExtValue;
        element(index: u32) -> Option<Self> = some, LLVMGetAggregateElement;
        // Globals and functions.
        value_type() -> Ty<'m> = ty, LLVMGlobalGetValueType;
        initializer() -> Option<Self> = some, LLVMGetInitializer;
        is_read_only() -> bool = yes, LLVMIsGlobalConstant;
        is_declaration() -> bool = yes, LLVMIsDeclaration;
        is_intrinsic() -> bool = |id| id != 0, LLVMGetIntrinsicID;
        aliasee() -> Self = val, LLVMAliasGetAliasee;
        calling_convention() -> u32 = same, LLVMGetFunctionCallConv;
        param_count() -> u32 = same, LLVMCountParams;
        param(index: u32) -> Self = val, LLVMGetParam;
    }

    pub fn name(self) -> Cow<'m, str> {
        let mut length = 0;
        // SAFETY: the name is stored in the module.
        String::from_utf8_lossy(unsafe { bytes(LLVMGetValueName2(self.0, &raw mut length), length) })
    }

    /// The blocks of a defined function.
    pub fn blocks(self) -> impl Iterator<Item = Self> {
        // SAFETY: walks a list of the function.
        let first = unsafe { LLVMGetFirstBasicBlock(self.0) };
        successors(Some(first), |&it| Some(unsafe { LLVMGetNextBasicBlock(it) }).filter(|next| !next.is_null()))
            .map(block)
    }

    /// The instructions of a block.
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        // SAFETY: `self` is a block.
        successors(some(unsafe { LLVMGetFirstInstruction(LLVMValueAsBasicBlock(self.0)) }), |inst| inst.next())
    }

    /// The last instruction of a block.
    pub fn terminator(self) -> Self {
        // SAFETY: `self` is a verified block.
        val(unsafe { LLVMGetLastInstruction(LLVMValueAsBasicBlock(self.0)) })
    }

    /// The function of an instruction.
    pub fn function(self) -> Self {
        // SAFETY: `self` is an instruction.
        val(unsafe { LLVMGetBasicBlockParent(LLVMGetInstructionParent(self.0)) })
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        // SAFETY: the indices are stored in the instruction.
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize) }
    }

    /// The bytes of a constant array or vector of simple data.
    pub fn raw_data(self) -> &'m [u8] {
        let mut length = 0;
        // SAFETY: the data is stored in the context.
        unsafe { bytes(raw_data_values(self.0, &raw mut length), length) }
    }

    /// Bits `64 * index` and up of a scalar integer or float constant. The C API has no getter, so LLVM folds it.
    pub fn limb(self, bits: u32, index: u32) -> u64 {
        // SAFETY: a builder with no position only folds, and every operand is a constant.
        unsafe {
            let context = LLVMGetValueContext(self.0);
            let int = LLVMIntTypeInContext(context, bits);
            let mut value = LLVMConstBitCast(self.0, int);
            if bits > 64 {
                let builder = LLVMCreateBuilderInContext(context);
                value = LLVMBuildLShr(builder, value, LLVMConstInt(int, u64::from(64 * index), 0), c"".as_ptr());
                value = LLVMConstTrunc(value, LLVMInt64TypeInContext(context));
                LLVMDisposeBuilder(builder);
            }
            LLVMConstIntGetZExtValue(value)
        }
    }

    /// An attribute of a function or a call. Position 0 is the result, 1 the first parameter, `!0` the function.
    pub fn attribute(self, position: u32, kind: AttributeKind) -> Option<Attribute<'m>> {
        // SAFETY: `self` is a function or a call.
        let raw = unsafe {
            match self.kind() {
                LLVMValueKind::LLVMFunctionValueKind => LLVMGetEnumAttributeAtIndex(self.0, position, kind.0),
                _ => LLVMGetCallSiteEnumAttribute(self.0, position, kind.0),
            }
        };
        (!raw.is_null()).then_some(Attribute(raw, PhantomData))
    }

    /// Whether an atomic instruction has the synchronization scope of this name.
    pub fn has_sync_scope(self, name: &str) -> bool {
        // SAFETY: the name is copied.
        self.sync_scope()
            == unsafe { LLVMGetSyncScopeID(LLVMGetValueContext(self.0), name.as_ptr().cast(), name.len()) }
    }

    /// The integers in a function's metadata of this name.
    pub fn metadata_numbers(self, name: &str) -> Option<Vec<u64>> {
        // SAFETY: the entries are read before they are freed, and each operand's kind is checked.
        unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.0, &raw mut count);
            let context = LLVMGetValueContext(self.0);
            let kind = || LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
            let found = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind());
            let node =
                found.map(|index| LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, index)));
            LLVMDisposeValueMetadataEntries(entries);
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node?) as usize];
            LLVMGetMDNodeOperands(node?, operands.as_mut_ptr());
            let is_small_int = |it: &Val| it.kind() == LLVMValueKind::LLVMConstantIntValueKind && it.ty().width() <= 64;
            operands.into_iter().map(|raw| some(raw).filter(is_small_int).map(Val::small_int)).collect()
        }
    }

    /// An instruction's function name, file and line, and then those of each call that it was inlined through.
    pub fn source_lines(self) -> impl Iterator<Item = (String, String, u32)> {
        let present = |node: LLVMMetadataRef| (!node.is_null()).then_some(node);
        // SAFETY: each node's kind is checked before a getter of that kind is used.
        unsafe {
            let context = LLVMGetValueContext(self.0);
            let is_location =
                |&node: &_| matches!(LLVMGetMetadataKind(node), LLVMMetadataKind::LLVMDILocationMetadataKind);
            let first = present(LLVMInstructionGetDebugLoc(self.0));
            successors(first, move |&at| present(LLVMDILocationGetInlinedAt(at)).filter(is_location)).map(move |at| {
                let (name, file) = describe_scope(context, LLVMDILocationGetScope(at));
                (name, file, LLVMDILocationGetLine(at))
            })
        }
    }
}

/// The name of a scope's function, and its file. The C API has no getter for the name, so this reads operands.
unsafe fn describe_scope(context: LLVMContextRef, scope: LLVMMetadataRef) -> (String, String) {
    use LLVMMetadataKind::*;
    const FILE: usize = 0;
    const PARENT: usize = 1;
    const NAME: usize = 2;
    unsafe {
        let operand = |node: LLVMValueRef, index: usize| {
            let node = some(LLVMIsAMDNode(node))?.0;
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            operands.get(index).copied().filter(|it| !it.is_null())
        };
        let text = |node: Option<LLVMValueRef>| {
            let mut length = 0;
            let start = node.map_or(std::ptr::null(), |node| LLVMGetMDString(node, &raw mut length));
            String::from_utf8_lossy(bytes(start, length as usize)).into_owned()
        };
        let first = Some(scope).filter(|it| !it.is_null()).map(|it| LLVMMetadataAsValue(context, it));
        let is_function =
            |&it: &_| matches!(LLVMGetMetadataKind(LLVMValueAsMetadata(it)), LLVMDISubprogramMetadataKind);
        let function = successors(first, |&it| operand(it, PARENT)).take(1000).find(is_function);
        let file = first.and_then(|it| operand(it, FILE)).and_then(|file| operand(file, 0));
        (text(function.and_then(|it| operand(it, NAME))), text(file))
    }
}

#[derive(Clone, Copy)]
pub struct AttributeKind(u32);

impl AttributeKind {
    pub fn named(name: &str) -> Self {
        // SAFETY: the name is only read.
        Self(unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) })
    }
}

#[derive(Clone, Copy)]
pub struct Attribute<'m>(LLVMAttributeRef, PhantomData<&'m ()>);

impl<'m> Attribute<'m> {
    getters! {
        number() -> u64 = same, LLVMGetEnumAttributeValue;
        ty() -> Ty<'m> = ty, LLVMGetTypeAttributeValue;
    }
}

impl Ty<'_> {
    getters! {
        kind() -> LLVMTypeKind = same, LLVMGetTypeKind;
        is_sized() -> bool = yes, LLVMTypeIsSized;
        width() -> u32 = same, LLVMGetIntTypeWidth;
        address_space() -> u32 = same, LLVMGetPointerAddressSpace;
        element() -> Self = ty, LLVMGetElementType;
        array_length() -> u64 = same, LLVMGetArrayLength2;
        lanes() -> u32 = same, LLVMGetVectorSize;
        field_count() -> u32 = same, LLVMCountStructElementTypes;
        field(index: u32) -> Self = ty, LLVMStructGetTypeAtIndex;
        return_type() -> Self = ty, LLVMGetReturnType;
        is_variadic() -> bool = yes, LLVMIsFunctionVarArg;
    }

    pub fn spelling(self) -> String {
        // SAFETY: the string is LLVM's, and new.
        let text = unsafe { take_message(LLVMPrintTypeToString(self.0)) };
        // A named struct prints as its definition.
        text.split_once(" = type ").map_or(text.clone(), |(_, body)| body.to_owned())
    }
}

/// Every type given to it must be sized.
impl<'m> DataLayout<'m> {
    pub fn of(module: &'m Module) -> Self {
        // SAFETY: the layout is part of the module.
        Self(unsafe { LLVMGetModuleDataLayout(module.0) }, PhantomData)
    }

    getters! {
        pointer_size(space: u32) -> u32 = same, LLVMPointerSizeForAS;
        is_big_endian() -> bool = |order| order == LLVMByteOrdering::LLVMBigEndian, LLVMByteOrder;
    }

    /// The distance between two elements of an array.
    pub fn size(self, ty: Ty) -> u64 {
        // SAFETY: the type is sized.
        unsafe { LLVMABISizeOfType(self.0, ty.0) }
    }

    pub fn align(self, ty: Ty) -> u32 {
        // SAFETY: the type is sized.
        unsafe { LLVMABIAlignmentOfType(self.0, ty.0) }
    }

    pub fn field_offset(self, ty: Ty, field: u32) -> u64 {
        // SAFETY: the type is a sized struct with that field.
        unsafe { LLVMOffsetOfElement(self.0, ty.0, field) }
    }
}
