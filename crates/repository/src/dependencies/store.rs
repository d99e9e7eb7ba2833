//! Fetches all dependencies into memory, and only then touches `charts/`.

use std::collections::BTreeMap;
use std::path::Path;

use rk_chart::{Chart, Package};

use super::source::{Choice, Need, Supply};
use crate::client::side_by_side;
use crate::wanted::Checks;
use crate::web::address;
use crate::{Archive, Client, Error, ErrorKind, Event, Result, Wanted, disk, packing};

pub(super) fn fill(client: &Client, folder: &Path, found: &[(&Need, Choice)], checks: &Checks) -> Result<()> {
    client.tell(Event::Saving(found.len()));
    let (mut wanted, mut vendored) = (Vec::<&(&Need, Choice)>::new(), Vec::new());
    for one @ (need, choice) in found {
        let is_same = |(other, chosen): &&(&Need, Choice)| {
            (&other.name, &chosen.version) == (&need.name, &choice.version)
                && address::are_same(&other.repository, &need.repository)
        };
        let (is_repeat, repository) = (wanted.iter().any(is_same), address::shown(&need.repository));
        match choice.supply {
            Supply::Present => {
                client.tell(Event::NoRepository(&need.name));
                vendored.push(need.name.as_str());
            }
            Supply::Pack(..) => {}
            _ if is_repeat => client.tell(Event::AlreadyDownloaded { name: &need.name, repository: &repository }),
            _ => client.tell(Event::Downloading { name: &need.name, repository: &repository }),
        }
        wanted.extend((!is_repeat).then_some(one));
    }

    let mut archives = BTreeMap::<String, Vec<u8>>::new();
    let get = |(need, choice): &&(&Need, Choice)| {
        obtain(client, &choice.supply, checks).map_err(|cause| cause.context(format_args!("could not download {need}")))
    };
    for outcome in side_by_side(&wanted, get) {
        let Some((archive, usual_name)) = outcome? else { continue };
        let is_free = |name: &String| archives.get(name).is_none_or(|bytes| *bytes == archive.bytes);
        // Only a name like these is loaded as a subchart, and some servers call every download the same.
        let loads =
            |name: &String| name.ends_with(".tgz") && !name.starts_with(['.', '_']) && disk::is_plain_name(name);
        let Some(name) = [&archive.file_name, &usual_name].into_iter().find(|name| loads(name) && is_free(name)) else {
            return Err(Error::new(ErrorKind::Chart, format!("two different dependencies would both be {usual_name}")));
        };
        archives.insert(name.clone(), archive.bytes);
    }

    let charts = folder.join("charts");
    disk::make_folder(&charts)?;
    archives.iter().try_for_each(|(name, bytes)| disk::replace(&charts.join(name), bytes))?;
    client.tell(Event::DeletingOutdated);
    let is_fresh =
        |file: &Path| file.file_name().and_then(|it| it.to_str()).is_some_and(|it| archives.contains_key(it));
    for file in disk::list(&charts)?.into_iter().filter(|file| file.is_file() && !is_fresh(file)) {
        match Chart::load(&file) {
            Ok(chart) if vendored.contains(&chart.metadata().name()) => {}
            Ok(_) => std::fs::remove_file(&file).map_err(|cause| Error::io("remove", &file, cause))?,
            Err(cause) if file.extension().is_some_and(|it| it == "tgz") => {
                client.warn(format!("kept as it is: {cause}"))
            }
            Err(_) => {}
        }
    }
    Ok(())
}

/// The archive, and the name that `package` would give it.
fn obtain(client: &Client, supply: &Supply, checks: &Checks) -> Result<Option<(Archive, String)>> {
    let archive = match supply {
        Supply::Present => return Ok(None),
        Supply::Pull(wanted) => client.fetch(&Wanted::clone(wanted).checks(checks))?,
        Supply::Download(listed) => client.fetch_entry(&listed.0, &listed.1, checks)?,
        Supply::Pack(folder, chart) => {
            let package = packing::package(chart, folder)?;
            Archive::new(&package.file_name(), package.to_bytes_unchecked()?)
        }
    };
    let usual_name = Package::new(&archive.load()?).file_name();
    Ok(Some((archive, usual_name)))
}
