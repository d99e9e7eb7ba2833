//! One test's corner of a control plane.

use std::ffi::OsString;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use serde_json::{Value, json};
use xtask::api::items;
use xtask::programs::{HELM, JQ, KUBECTL, KUSTOMIZE};
use xtask::tether::Folder;

use super::{Api, Args, ControlPlane, Run, User, eventually, plane_with_controllers, rk_path, shared_plane};

/// A namespace, a folder and a home of a test's own.
///
/// Programs start in that folder with only these variables: `PATH` (with rk, kubectl, helm, kustomize and jq first),
/// `HOME`, `TMPDIR`, `NS`, `KUBECONFIG` (the admin's) and `LIMITED` (a kubeconfig of the user who has no rights). Both
/// kubeconfigs default to the namespace.
pub struct Sandbox<'p> {
    plane: &'p ControlPlane,
    api: Api,
    namespace: String,
    pub(super) root: Folder,
    rk: OnceLock<PathBuf>,
}

impl Sandbox<'static> {
    /// A sandbox on the shared control plane.
    #[expect(clippy::new_without_default, reason = "starting a control plane is no default")]
    pub fn new() -> Self {
        Self::on(shared_plane())
    }

    /// A sandbox on the shared control plane that has controllers.
    pub fn with_controllers() -> Self {
        Self::on(plane_with_controllers())
    }
}

impl<'p> Sandbox<'p> {
    /// A sandbox on any control plane, such as one that the test started in order to break it.
    pub fn on(plane: &'p ControlPlane) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        Self::named(plane, &format!("test-{:04}", COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    /// A sandbox whose namespace has a given name, so that two control planes can hold the same objects.
    pub fn named(plane: &'p ControlPlane, namespace: &str) -> Self {
        let root = Folder::new("rk-test-").unwrap();
        for folder in ["bin", "home", "tmp", "work"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        for program in [HELM, JQ, KUBECTL, KUSTOMIZE] {
            symlink(program.path().unwrap(), root.path().join("bin").join(program.name())).unwrap();
        }
        let sandbox =
            Self { plane, api: plane.api(User::Admin), namespace: namespace.into(), root, rk: OnceLock::new() };
        for user in [User::Admin, User::Limited] {
            fs::write(sandbox.kubeconfig(user), plane.kubeconfig_for(user, Some(namespace)).to_string()).unwrap();
        }
        sandbox.api.post("/api/v1/namespaces", &json!({"metadata": {"name": namespace}})).unwrap().ok().unwrap();
        sandbox
    }

    /// Lets kubectl answer to the name `rk` here, and Helm to `rk chart`, for the reference side of a comparison.
    pub fn kubectl_as_rk(self) -> Self {
        // Not a link: kubectl would take the link's name for its own.
        let script = "#!/bin/sh\nif [ \"$1\" = chart ]; then shift; exec helm \"$@\"; fi\nexec kubectl \"$@\"\n";
        self.rk.get_or_init(|| self.program("rk", script));
        self
    }

    /// The namespace. Put it into the names of cluster-scoped objects too, since other tests share the cluster.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The control plane.
    pub fn plane(&self) -> &'p ControlPlane {
        self.plane
    }

    /// The admin's client.
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// The folder that holds all the others.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// The programs' `HOME`.
    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// A path in the folder where programs start.
    pub fn path(&self, file: &str) -> PathBuf {
        self.root().join("work").join(file)
    }

    /// The path of a user's kubeconfig.
    pub fn kubeconfig(&self, user: User) -> PathBuf {
        self.root().join(format!("kubeconfig-{user:?}").to_lowercase())
    }

    /// Writes a file, and any folders above it.
    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Puts a script on the programs' `PATH`.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let path = self.root().join("bin").join(name);
        // Writing through a link would overwrite the real program.
        let _ = fs::remove_file(&path);
        fs::write(&path, script).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Prepares a run of rk.
    pub fn rk(&self, args: impl Args) -> Run<'_> {
        self.command(self.linked_rk(), args)
    }

    /// Prepares a run of kubectl.
    pub fn kubectl(&self, args: impl Args) -> Run<'_> {
        self.command("kubectl", args)
    }

    /// Prepares a run of Helm.
    pub fn helm(&self, args: impl Args) -> Run<'_> {
        self.command("helm", args)
    }

    /// Prepares a run of bash, with `pipefail`.
    pub fn sh(&self, script: &str) -> Run<'_> {
        self.linked_rk();
        self.command("bash", ["-o", "pipefail", "-c", script])
    }

    fn command(&self, program: impl Into<OsString>, args: impl Args) -> Run<'_> {
        let host_path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.root().join("bin")].into_iter().chain(env::split_paths(&host_path))).unwrap();
        Run::new(self, program.into(), args.into_words())
            .env("PATH", path)
            .env("HOME", self.home())
            .env("TMPDIR", self.root().join("tmp"))
            .env("NS", &self.namespace)
            .env("KUBECONFIG", self.kubeconfig(User::Admin))
            .env("LIMITED", self.kubeconfig(User::Limited))
    }

    /// On first use, so that tests of the libraries need no rk.
    fn linked_rk(&self) -> &Path {
        self.rk.get_or_init(|| {
            let link = self.root().join("bin/rk");
            symlink(rk_path(), &link).unwrap();
            link
        })
    }

    /// The API path of a kind's objects here. The kind is spelt as for kubectl: `Deployment`, `widgets.example.org`.
    #[track_caller]
    pub fn collection(&self, kind: &str) -> String {
        let (name, group) = kind.split_once('.').map_or((kind, None), |(name, group)| (name, Some(group)));
        let name = name.to_lowercase();
        let found = self.api.resources().unwrap().into_iter().find(|resource| {
            let named = [&resource.singular, &resource.plural].contains(&&name) || resource.short_names.contains(&name);
            named && group.is_none_or(|group| group == resource.group)
        });
        found.unwrap_or_else(|| panic!("the server has no kind {kind}")).collection(&self.namespace)
    }

    /// The objects of a kind, with their managed fields.
    #[track_caller]
    pub fn list(&self, kind: &str) -> Vec<Value> {
        items(&self.api.get(&self.collection(kind)).unwrap()["items"]).to_vec()
    }

    /// An object that may be missing, with its managed fields.
    #[track_caller]
    pub fn find(&self, kind: &str, name: &str) -> Option<Value> {
        let name: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
        let answer = self.api.read(&format!("{}/{name}", self.collection(kind))).unwrap();
        (answer.status != 404).then(|| answer.ok().unwrap())
    }

    /// An object that must be there, with its managed fields.
    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> Value {
        self.find(kind, name).unwrap_or_else(|| panic!("there is no {kind}/{name}"))
    }

    /// Creates a CustomResourceDefinition, and waits until its kind is served.
    pub fn define(&self, definition: &Value) {
        self.api.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition).unwrap().ok().unwrap();
        let spec = &definition["spec"];
        eventually("the new kind is served", || {
            let resources = self.api.resources().unwrap();
            let found =
                resources.iter().find(|found| spec["group"] == found.group && spec["names"]["kind"] == found.kind);
            found.is_some_and(|found| self.api.get(&found.collection(&self.namespace)).is_ok())
        });
    }
}
