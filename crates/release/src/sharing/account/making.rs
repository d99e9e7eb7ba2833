//! Finds out whether an account has to be made, and makes it.
//!
//! The Secret is written first, and gets its fingerprint last. So after a kill at any point the next run finds the same
//! password, and runs the Job again.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_apply::{Cluster, Entry, Manifest, Manifests, Request, Strategy, Until, Waiting};
use rk_core::hint;
use serde_json::{Value, json};

use super::job;
use super::login::{FINGERPRINT, Login, PROVIDER_ANNOTATION};
use crate::engine::{Engine, Preview, application, creation, limit, succeeded};
use crate::error::{Error, ErrorKind, Result};
use crate::event::Event;
use crate::id::ReleaseId;
use crate::record::{Record, Status};
use crate::report::Report;
use crate::sharing::binding::{Binding, Bindings};
use crate::sharing::matching::{Joined, Search};
use crate::sharing::names::digest;

const MANAGER: &str = "rk";

/// An account that a run is to make, or to bring in line with its Secret.
pub(in crate::sharing) struct Account {
    login: Login,
    provider: ReleaseId,
    /// As it is once the Job has succeeded.
    secret: Value,
    /// Until then it has no fingerprint, and names the provider that has had the data so far.
    unfinished: Value,
    job_secret: Value,
    job: Value,
    waiting: Waiting,
}

impl Account {
    /// `None` if the dependency has no account, or the deployed revision has it as it should be.
    pub(in crate::sharing) async fn wanted(
        engine: &Engine,
        search: &Search<'_>,
        joined: &Joined,
        in_effect: &[Record],
    ) -> Result<Option<Self>> {
        let Some(rule) = &search.needs.declaration.account else { return Ok(None) };
        let (Joined { offer, provider, .. }, login) = (joined, Login::of(search.app, search.dependency));
        let live = login.live_secret(engine.cluster()).await?;
        let password = login.password(live.as_ref())?;
        let data = login.data(rule, &password);

        let made_with = [provider.release.to_string(), offer.since.clone(), json!(rule).to_string(), password];
        let mut whole = data.clone();
        whole.insert(FINGERPRINT.into(), STANDARD.encode(digest(made_with)).into());
        // An install runs the Job in any case, since the database may have been dropped while no app used it.
        let is_deployed = in_effect.iter().any(|record| record.status() == Status::Deployed);
        if is_deployed && live.as_ref().is_some_and(|live| whole.iter().all(|(key, value)| live["data"][key] == *value))
        {
            return Ok(None);
        }

        let objects = job::objects(engine.cluster(), search, provider, &login, data.clone()).await;
        let [job_secret, job] =
            objects.map_err(|it| it.during(format!("{} can have no account", search.dependency)))?;
        let Login { name, secret, namespace } = &login;
        search.say(engine.events(), format!("a Job sets up the account {name}, with the password in secret/{secret}"));
        let secret_with = |data, provider: Option<&str>| {
            let mut metadata = login.metadata(secret, namespace);
            if let Some(provider) = provider {
                metadata["annotations"][PROVIDER_ANNOTATION] = provider.into();
            }
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
        };
        let so_far = live.as_ref().and_then(|live| live["metadata"]["annotations"][PROVIDER_ANNOTATION].as_str());
        let (unfinished, secret) = (secret_with(data, so_far), secret_with(whole, Some(&provider.release.to_string())));
        let waiting = search.rollout.rules().until(Until::Finished).timeout(limit(search.rollout.timeout));
        Ok(Some(Self { login, provider: provider.release.clone(), secret, unfinished, job_secret, job, waiting }))
    }

    /// Has the server dry-run the Secret and the Job. With `lacks_namespace`, the app's is yet to be created.
    pub(in crate::sharing) async fn preview(
        &self,
        engine: &Engine,
        preview: Preview,
        lacks_namespace: bool,
        report: &mut Report,
    ) -> Result<()> {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.login.namespace}});
        let before = lacks_namespace.then_some(&namespace);
        let secret = engine.apply(preview.of(secret_write(before.into_iter().chain([&self.secret]))?)).await?;
        let job = engine.apply(preview.of(creation(manifests(before.into_iter().chain([&self.job]))?))).await?;
        for previewed in [secret, job] {
            // A Job that a dead run has left would be replaced.
            let is_left = |it: &Entry| it.error().is_some_and(|it| it.kind() == rk_apply::ErrorKind::AlreadyExists);
            let entries = previewed.entries().iter().filter(|it| !it.id().is_namespace() && !is_left(it));
            let entries: Vec<_> = entries.cloned().collect();
            report.add_writes(&entries);
            preview.judge(&entries, &previewed, engine.events())?;
        }
        Ok(())
    }

    pub(in crate::sharing) async fn make(&self, engine: &Engine, report: &mut Report) -> Result<()> {
        let made = async {
            engine.check().await?;
            let written = engine.apply(secret_write([&self.unfinished])?).await?;
            report.add_writes(written.entries());
            succeeded(&written)?;

            remove_job(engine.cluster(), &self.login, &self.provider).await?;
            let ran = self.run_job(engine, report).await;
            let removed = remove_job(engine.cluster(), &self.login, &self.provider).await;
            Error::unless_none(ran.err().into_iter().chain(removed.err()))?;
            succeeded(&engine.apply(secret_write([&self.secret])?).await?)
        };
        made.await.map_err(|error| error.during(format!("cannot set up the account in {}", self.provider)))
    }

    async fn run_job(&self, engine: &Engine, report: &mut Report) -> Result<()> {
        engine.check().await?;
        succeeded(&engine.apply(creation(manifests([&self.job_secret])?)).await?)?;
        let created = engine.apply(creation(manifests([&self.job])?)).await?;
        report.add_hooks(created.entries());
        succeeded(&created)?;
        let mut entries = created.entries().to_vec();
        let finished = engine.wait(&mut entries, &self.waiting).await;
        report.mark(&entries);
        finished.map_err(|error| match error.kind() {
            ErrorKind::Timeout => error.hint("the Job needs the provider to be ready; once it is, run this again"),
            _ => error,
        })
    }
}

/// For the accounts that `app` had in its revisions `before` and that are not among those `staying`: removes what a
/// dead run left of their Jobs, and tells that the rest is kept.
pub(in crate::sharing) async fn leave(
    engine: &Engine,
    app: &ReleaseId,
    before: &[Record],
    staying: &[Binding],
) -> Result<()> {
    let key = |it: &Binding| it.declaration.account.is_some().then(|| (it.dependency.clone(), it.provider.clone()));
    let mut seen: Vec<_> = staying.iter().filter_map(key).collect();
    for account in Bindings::in_all(before)?.iter().filter_map(key) {
        if seen.contains(&account) {
            continue;
        }
        let ((dependency, provider), login) = (&account, Login::of(app, &account.0));
        if let Err(error) = remove_job(engine.cluster(), &login, provider).await {
            engine.events().warn_of(&error.during(format!("cannot look for a Job of the account {}", login.name)));
        }
        let news =
            format!("{dependency}: keeping the account {} with its data, and secret/{}", login.name, login.secret);
        engine.events().tell(Event::Sharing(&hint![news]));
        seen.push(account);
    }
    Ok(())
}

/// Removes the Job and its Secret, if they are this account's.
async fn remove_job(cluster: &Cluster, login: &Login, provider: &ReleaseId) -> Result<()> {
    for (api_version, kind) in [("batch/v1", "Job"), ("v1", "Secret")] {
        let objects = cluster.collection(api_version, kind).await?.in_namespace(Some(&provider.namespace));
        if let Some(live) = objects.get(&login.job_name()).await?.filter(|live| login.has_marked(live)) {
            // Without the resource version, which the Job's controller moves on.
            objects.delete(&json!({"name": live["metadata"]["name"], "uid": live["metadata"]["uid"]})).await?;
        }
    }
    Ok(())
}

/// By force, since whoever has put in a password of their own now manages that key.
fn secret_write<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Result<Request> {
    Ok(application(manifests(objects)?, Strategy::server_side(MANAGER).force_conflicts(true)))
}

fn manifests<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Result<Manifests> {
    let manifests = objects.into_iter().cloned().map(Manifest::from_value).collect::<Result<Manifests, _>>();
    manifests.map_err(|error| Error::new(ErrorKind::Input, error.diagnostic().clone()))
}
