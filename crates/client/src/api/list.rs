//! Consistent, paged lists.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Api, Fault, Live};
use crate::discovery::Resource;
use crate::transport::{Call, Url};

const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const PAGE_SIZE: usize = 500;
/// How often a list starts over when its snapshot expires between two pages.
const RESTARTS: usize = 2;

/// Which objects of a kind to list or watch.
#[derive(Clone)]
pub struct Filter {
    /// The kind.
    pub resource: Arc<Resource>,
    namespace: Option<String>,
    labels: Option<String>,
    fields: Option<String>,
    is_metadata_only: bool,
}

impl Filter {
    /// The objects in one namespace, or with `None` in all.
    pub fn all(resource: &Arc<Resource>, namespace: Option<&str>) -> Self {
        let (resource, namespace) = (Arc::clone(resource), namespace.map(Into::into));
        Self { resource, namespace, labels: None, fields: None, is_metadata_only: false }
    }

    /// Asks for each object's metadata alone.
    pub fn metadata_only(self) -> Self {
        Self { is_metadata_only: true, ..self }
    }

    /// Only the objects that match a label selector, which may be empty.
    pub fn labelled(self, selector: &str) -> Self {
        Self { labels: Some(selector.to_owned()).filter(|selector| !selector.is_empty()), ..self }
    }

    /// Only the objects that match a field selector, which may be empty.
    pub fn with_fields(self, selector: &str) -> Self {
        Self { fields: Some(selector.to_owned()).filter(|selector| !selector.is_empty()), ..self }
    }

    /// Only the objects in which `field` has this value.
    pub fn with_field(self, field: &str, value: &str) -> Self {
        let escaped = value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        Self { fields: Some(format!("{field}={escaped}")), ..self }
    }

    /// The URL of the list.
    pub fn url(&self) -> Url {
        let selectors = [("labelSelector", &self.labels), ("fieldSelector", &self.fields)];
        let given = selectors.into_iter().filter_map(|(name, selector)| Some((name, selector.as_ref()?)));
        given.fold(self.resource.collection(self.namespace.as_deref()), |url, (name, selector)| {
            url.query(name, selector)
        })
    }
}

/// A list, or one page of it.
pub struct Page {
    /// The objects.
    pub items: Vec<Live>,
    /// The moment of the list, from which a watch can go on.
    pub resource_version: String,
    /// The token for the next page, if there is one.
    pub next: Option<String>,
    /// How many objects follow, if the server says.
    pub remaining: Option<usize>,
}

impl Api {
    /// Up to `limit` objects, from the start or from the `token` of an earlier page.
    pub async fn page(&self, filter: &Filter, limit: usize, token: Option<&str>) -> Result<Page, Fault> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct ListMeta {
            resource_version: String,
            r#continue: Option<String>,
            remaining_item_count: Option<usize>,
        }
        #[derive(Deserialize)]
        struct List<'a> {
            #[serde(default)]
            kind: String,
            metadata: ListMeta,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }

        let url = filter.url().query("limit", limit.to_string());
        let call = Call::get(match token {
            Some(token) => url.query("continue", token),
            None => self.as_of(url),
        });
        let call = if filter.is_metadata_only { call.accept(METADATA_ONLY) } else { call };
        let body = self.send(&filter.resource, call).await.map_err(|fault| fault.unless_about_another(None))?;
        let List { kind, metadata, items } = serde_json::from_slice(&body).map_err(Fault::unreadable)?;
        if items.is_none() && !kind.ends_with("List") {
            return Err(Fault::foreign(200));
        }
        let items =
            items.into_iter().flatten().map(|item| Live::read(&filter.resource, body.slice_ref(item.get().as_bytes())));
        Ok(Page {
            items: items.collect::<Result<_, _>>()?,
            resource_version: metadata.resource_version,
            next: metadata.r#continue.filter(|token| !token.is_empty()),
            remaining: metadata.remaining_item_count,
        })
    }

    /// Everything that `filter` selects, as of one moment.
    pub async fn list(&self, filter: &Filter) -> Result<Page, Fault> {
        let mut restarts = 0;
        let mut list = self.page(filter, PAGE_SIZE, None).await?;
        while let Some(token) = list.next.take() {
            match self.page(filter, PAGE_SIZE, Some(&token)).await {
                Ok(page) if page.next.as_ref() == Some(&token) => {
                    return Err(Fault::Unreadable("a list gives the same page again and again".into()));
                }
                Ok(page) => {
                    list.items.extend(page.items);
                    list.next = page.next;
                }
                Err(fault) if fault.code() == Some(410) && restarts < RESTARTS => {
                    restarts += 1;
                    list = self.page(filter, PAGE_SIZE, None).await?;
                }
                Err(fault) => return Err(fault),
            }
        }
        Ok(list)
    }
}
