//! The state service: what an address or a table holds now, a page at a time.

use std::collections::BTreeMap;

use sui_rpc::{
    field::FieldMaskTree,
    proto::sui::rpc::v2::{
        self as proto, Balance, Bcs, DynamicField, GetBalanceRequest, GetBalanceResponse,
        ListDynamicFieldsRequest, ListDynamicFieldsResponse, ListOwnedObjectsRequest,
        ListOwnedObjectsResponse, dynamic_field::DynamicFieldKind,
        state_service_server::StateService,
    },
};
use sui_sdk_types::{Address, Object, Owner, StructTag, TypeTag};
use tonic::{Request, Status};

use super::{Answer, Service, mask, render, required};
use crate::objects::{encode, mist_in};

const DEFAULT_PAGE_SIZE: u32 = 50;
const MAX_PAGE_SIZE: u32 = 1_000;
const MAX_PAGE_BYTES: usize = 512 * 1024;

/// Where an object is in a listing.
type Position = (String, u64, Address);

#[async_trait::async_trait]
impl StateService for Service {
    async fn list_owned_objects(
        &self,
        request: Request<ListOwnedObjectsRequest>,
    ) -> Answer<ListOwnedObjectsResponse> {
        let request = request.into_inner();
        self.read(|view| {
            let owner: Address = required("owner", request.owner.as_deref())?;
            let wanted = request.object_type.as_deref().map(|it| required("object_type", Some(it)));
            let wanted: Option<StructTag> = wanted.transpose()?;
            let mask = mask::<proto::Object>(request.read_mask, "object_id,version,object_type")?;
            let listed = view.world.owned_by(Owner::Address(owner)).filter_map(|object| {
                let type_ = object.as_struct()?.object_type();
                let richest_first = !mist_in(object).unwrap_or(0);
                let position = (type_.to_string(), richest_first, object.object_id());
                wanted.as_ref().is_none_or(|it| is_of(type_, it)).then_some((position, object))
            });
            let query = format!("{owner} {wanted:?}");
            let token = request.page_token.as_deref();
            let (objects, next) = page(listed.collect(), &query, request.page_size, token)?;
            let mut response = ListOwnedObjectsResponse::default();
            response.objects = objects.into_iter().map(|it| render::object(it, &mask)).collect();
            response.next_page_token = next.map(Into::into);
            Ok(response)
        })
    }

    async fn list_dynamic_fields(
        &self,
        request: Request<ListDynamicFieldsRequest>,
    ) -> Answer<ListDynamicFieldsResponse> {
        let request = request.into_inner();
        self.read(|view| {
            let parent: Address = required("parent", request.parent.as_deref())?;
            let mask = mask::<DynamicField>(request.read_mask, "parent,field_id")?;
            let fields = view.world.owned_by(Owner::Object(parent));
            let listed = fields.map(|field| ((String::new(), 0, field.object_id()), field));
            let (query, token) = (parent.to_string(), request.page_token.as_deref());
            let (fields, next) = page(listed.collect(), &query, request.page_size, token)?;
            let mut response = ListDynamicFieldsResponse::default();
            response.dynamic_fields =
                fields.into_iter().filter_map(|it| dynamic_field(parent, it, &mask)).collect();
            response.next_page_token = next.map(Into::into);
            Ok(response)
        })
    }

    async fn get_balance(&self, request: Request<GetBalanceRequest>) -> Answer<GetBalanceResponse> {
        let GetBalanceRequest { owner, coin_type, .. } = request.into_inner();
        self.read(|view| {
            let owner = required("owner", owner.as_deref())?;
            let coin_type: StructTag = required("coin_type", coin_type.as_deref())?;
            let mist = if coin_type == StructTag::sui() { view.world.balance(owner) } else { 0 };
            let mut balance = Balance::default().with_coin_type(render::type_name(coin_type));
            let in_address = view.world.address_balance(owner).min(mist);
            balance.balance = Some(mist);
            [balance.coin_balance, balance.address_balance] =
                [mist - in_address, in_address].map(|it| (it > 0).then_some(it));
            Ok(GetBalanceResponse::default().with_balance(balance))
        })
    }
}

/// A type with no parameters stands for all of its instances.
fn is_of(type_: &StructTag, wanted: &StructTag) -> bool {
    (type_.address(), type_.module(), type_.name())
        == (wanted.address(), wanted.module(), wanted.name())
        && (wanted.type_params().is_empty() || type_.type_params() == wanted.type_params())
}

/// One page, and the token of the next. A token is good only for the `query` that gave it.
fn page<'a>(
    mut listed: BTreeMap<Position, &'a Object>,
    query: &str,
    size: Option<u32>,
    token: Option<&[u8]>,
) -> Result<(Vec<&'a Object>, Option<Vec<u8>>), Status> {
    if let Some(token) = token {
        let token = bcs::from_bytes::<(String, Position)>(token).ok().filter(|it| it.0 == query);
        let (_, start) = token.ok_or_else(|| Status::invalid_argument("invalid page_token"))?;
        listed = listed.split_off(&start);
    }
    let size = size.unwrap_or(DEFAULT_PAGE_SIZE).clamp(1, MAX_PAGE_SIZE) as usize;
    let (mut objects, mut bytes) = (Vec::new(), 0);
    for (position, object) in listed {
        if objects.len() == size || bytes >= MAX_PAGE_BYTES {
            return Ok((objects, Some(encode(&(query, position)))));
        }
        bytes += object.as_struct().map_or(0, |it| it.contents().len());
        objects.push(object);
    }
    Ok((objects, None))
}

fn dynamic_field(parent: Address, object: &Object, mask: &FieldMaskTree) -> Option<DynamicField> {
    let field = object.as_struct()?;
    let [key_type, value_type] = field.object_type().type_params() else { return None };
    // The court's tables have no other keys than these two.
    let key_bytes = if *key_type == TypeTag::U64 { size_of::<u64>() } else { Address::LENGTH };
    let (key, value) = field.contents()[Address::LENGTH..].split_at(key_bytes);
    let typed = |type_, bytes: &[u8]| Bcs::from(bytes.to_vec()).with_name(render::type_name(type_));

    let mut message = DynamicField::default();
    message.kind = mask.contains("kind").then_some(DynamicFieldKind::Field.into());
    message.parent = mask.contains("parent").then(|| parent.to_string());
    message.field_id = mask.contains("field_id").then(|| object.object_id().to_string());
    message.field_object = mask.subtree("field_object").map(|mask| render::object(object, &mask));
    message.name = mask.contains("name").then(|| typed(key_type, key));
    message.value = mask.contains("value").then(|| typed(value_type, value));
    message.value_type = mask.contains("value_type").then(|| render::type_name(value_type));
    Some(message)
}
