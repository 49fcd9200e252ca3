//! `#[derive(fajin::Struct)]`. The `fajin` crate documents it, beside the trait.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataStruct, DeriveInput, Error, Field, Fields, Result, Token, Type, parse_macro_input};

#[proc_macro_derive(Struct, attributes(fajin))]
pub fn derive_struct(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    implement(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn implement(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = &input.data else {
        return Err(Error::new_spanned(
            name,
            "a kernel finds members by name, so this must be a struct with named fields",
        ));
    };
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(&input.generics, "a struct that kernels take cannot be generic"));
    }
    let members = fields.named.iter().filter_map(|field| member(field).transpose()).collect::<Result<Vec<_>>>()?;
    Ok(quote! {
        // SAFETY: the compiler gives the size and the offsets, and any bits are valid in each member that is described.
        unsafe impl ::fajin::Struct for #name {
            fn layout() -> &'static ::fajin::StructLayout {
                static LAYOUT: ::std::sync::OnceLock<::fajin::StructLayout> = ::std::sync::OnceLock::new();
                LAYOUT.get_or_init(|| ::fajin::StructLayout::new(::std::mem::size_of::<Self>(), &[#(#members),*]))
            }
        }

        // SAFETY: as above.
        unsafe impl ::fajin::Item for #name {
            fn cells(_: &mut impl ::std::ops::FnMut(usize, isize)) -> ::fajin::derived::Cells<'static> {
                ::fajin::derived::Cells::Structs(<Self as ::fajin::Struct>::layout())
            }
        }
    })
}

/// `None` for one that is skipped.
fn member(field: &Field) -> Result<Option<TokenStream>> {
    let (mut is_skipped, mut seen_as) = (false, None::<Type>);
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("fajin")) {
        attribute.parse_args_with(|input: syn::parse::ParseStream| {
            if input.parse::<Option<Token![as]>>()?.is_some() {
                input.parse::<Token![=]>()?;
                seen_as = Some(input.parse()?);
            } else if input.parse::<syn::Ident>().is_ok_and(|word| word == "skip") {
                is_skipped = true;
            } else {
                return Err(Error::new_spanned(attribute, "expected `#[fajin(skip)]` or `#[fajin(as = TYPE)]`"));
            }
            Ok(())
        })?;
    }
    let (ident, ty) = (field.ident.as_ref().expect("the fields are named"), &field.ty);
    let (name, offset) = (ident.unraw().to_string(), quote!(::std::mem::offset_of!(Self, #ident)));
    Ok((!is_skipped).then(|| match seen_as {
        Some(seen_as) => quote_spanned!(ty.span()=> ::fajin::derived::seen_as::<#ty, #seen_as>(#name, #offset)),
        None => quote_spanned!(ty.span()=> ::fajin::Member::of::<#ty>(#name, #offset)),
    }))
}
