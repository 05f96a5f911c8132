//! The pieces of code that indicate each signal.

use super::Signal::{self, *};
use crate::source::Language::{self, *};

pub struct Indicator {
    pub signal: Signal,
    pub text: &'static str,
    /// The languages in which it counts. An empty list means all of them.
    languages: &'static [Language],
    /// The text must not be a method or the end of a longer name: `exec(`, but not `pattern.exec(`.
    alone: bool,
}

impl Indicator {
    /// Whether the text counts where it follows `before`.
    pub fn holds(&self, language: Language, before: &[u8]) -> bool {
        let previous = before.last().copied().unwrap_or(b' ');
        let in_word = previous.is_ascii_alphanumeric();
        let begins_well = match self.text.bytes().next() {
            _ if self.alone => {
                let defines = ["def ", "fn ", "func ", "function "];
                !in_word
                    && !b"._>:$".contains(&previous)
                    && !defines.iter().any(|word| before.ends_with(word.as_bytes()))
            }
            Some(b'a'..=b'z') => !in_word,
            Some(b'A'..=b'Z') => !previous.is_ascii_uppercase(),
            _ => true,
        };
        begins_well && (self.languages.is_empty() || self.languages.contains(&language))
    }
}

pub fn all() -> impl Iterator<Item = Indicator> {
    let listed = TABLE.iter().flat_map(|&(signal, languages, texts)| {
        texts.lines().flat_map(|line| line.trim_start().split('|')).map(move |text| {
            let alone = text.strip_prefix('^');
            Indicator { signal, text: alone.unwrap_or(text), languages, alone: alone.is_some() }
        })
    });
    let calls = ROUTE_CALLS.as_flattened().iter();
    listed.chain(calls.map(|&text| Indicator { signal: Route, text, languages: ANY, alone: false }))
}

macro_rules! with_no_slash_next {
    ($($call:literal)*) => {
        [$([concat!($call, "\n"), concat!($call, "\r"), concat!($call, "\"\""), concat!($call, "''")]),*]
    };
}

/// Calls whose path is on the next line, or empty. Without what follows them, they are everywhere.
const ROUTE_CALLS: &[[&str; 4]] =
    &with_no_slash_next![".get(" ".post(" ".put(" ".patch(" ".delete(" ".route("];

const ANY: &[Language] = &[];
const SCRIPTED: &[Language] = &[Python, Ruby, Php, JavaScript, TypeScript, Tsx];
const NODE: &[Language] = &[JavaScript, TypeScript, Tsx];
const NATIVE: &[Language] = &[C, Cpp];

/// Indicators are separated by `|` or a line break. `^` marks one that must stand alone.
const TABLE: &[(Signal, &[Language], &str)] = &[
    // These are only candidates: the line must also parse as a route.
    (
        Route,
        ANY,
        r#"("/|('/|(`/|.HandleFunc(|.Handle(|Mapping|@Path(|Route::|[Route(|[Http
        @Get(|@Post(|@Put(|@Patch(|@Delete(|@All(|.route({|(path="/"#,
    ),
    (
        Route,
        NODE,
        "^GET =|^POST =|^PUT =|^PATCH =|^DELETE =
        ^GET:|^POST:|^PUT:|^PATCH:|^DELETE:| GET(| POST(| PUT(| PATCH(| DELETE(",
    ),
    (Route, &[Python], "^path(|^re_path("),
    (Route, &[Ruby], "^get |^post |^put |^patch |^delete |^resources :|^resource :"),
    (
        RequestInput,
        ANY,
        "req.body|req.query|req.params|req.headers|req.cookies|request.args|request.form
        request.json|request.get_json|request.files|request.data|request.body|request.query
        request.params|request.headers|request.cookies|request.GET|request.POST|request.FILES
        request.META|request.COOKIES|.FormValue(|.FormFile(|.URL.Query(|*http.Request|*gin.Context
        echo.Context|HttpServletRequest|@RequestParam|@RequestBody|@PathVariable|@RequestHeader
        @QueryParam|@PathParam|@Body(|@Query(|[FromBody|[FromQuery|Request.Form|Request.Query
        $_GET|$_POST|$_REQUEST|$_COOKIE|$_FILES|$request->|params[:|params.require(|web::Json
        web::Query|extract::|location.search|location.hash|searchParams.get(|call.receive
        .getParameter(",
    ),
    (
        Auth,
        ANY,
        "password|Password|passwd|authenticat|Authenticat|authoriz|Authoriz|credential|Credential
        jwt|Jwt|JWT|oauth|OAuth|csrf|Csrf|CSRF|Bearer |api_key|apiKey|ApiKey|APIKey|API_KEY
        access_token|accessToken|AccessToken|refresh_token|refreshToken|SECRET_KEY|secret_key
        secretKey|login_required|has_perm|hasPermission|hasRole|is_admin|isAdmin|is_superuser
        current_user|session_key|set_cookie|SetCookie|setcookie(|BasicAuth|$_SESSION",
    ),
    (
        Signal::Sql,
        ANY,
        r#"SELECT |INSERT INTO|DELETE FROM|"UPDATE |'UPDATE |`UPDATE | WHERE |CREATE TABLE|ALTER TABLE
        DROP TABLE|select * from|insert into |delete from |cursor.execute|.executemany(|.executeQuery(
        .executeUpdate(|.prepareStatement(|.createQuery(|.createNativeQuery(|jdbcTemplate.|db.query(
        db.Query|db.Exec|.QueryRow|sqlx::|rusqlite::|diesel::|mysqli_|$queryRaw|RawSQL(|find_by_sql
        SqlCommand|FromSqlRaw|sqlite3_exec|sqlite3_prepare|$where"#,
    ),
    (
        Process,
        ANY,
        "subprocess.|os.system(|os.popen(|os.exec|create_subprocess_|child_process|execSync(|execFile
        spawnSync(|^execa(|exec.Command|syscall.Exec(|Command::new(|process::Command|ProcessBuilder
        getRuntime().exec|Process.Start(|ProcessStartInfo|shell_exec(|passthru(|proc_open(|Open3.
        IO.popen|^popen(|^system(|execve(|execvp(|execl(|posix_spawn|CreateProcess",
    ),
    (DynamicCode, SCRIPTED, "^eval(|^exec("),
    (DynamicCode, &[Shell], "^eval "),
    (DynamicCode, &[Php], "^include($|^include $|^require($|^require $|_once($|_once $"),
    (Signal::Sql, &[Ruby], r#".where("|.order("|.execute("#),
    (
        DynamicCode,
        ANY,
        "new Function(|vm.runIn|__import__(|import_module(|render_template_string|instance_eval
        class_eval|.constantize|Class.forName(|.loadClass(|defineClass(|ScriptEngine|.parseExpression(
        InitialContext|Assembly.Load|dlopen(|plugin.Open(|call_user_func",
    ),
    (
        Deserialization,
        ANY,
        "pickle.load|marshal.load|yaml.load(|yaml.unsafe_load|torch.load(|ObjectInputStream|XMLDecoder
        .readObject(|XStream|DocumentBuilderFactory|SAXParserFactory|XMLInputFactory|DefaultTyping
        BinaryFormatter|TypeNameHandling|unserialize(|simplexml_load|Marshal.load|YAML.load
        gob.NewDecoder|xml.Unmarshal(|xml.NewDecoder|bincode::|etree.parse(|etree.fromstring(
        pulldom.|.extractall(|ZipInputStream|zip.OpenReader|tar.NewReader|ZipArchive|.deserialize(",
    ),
    (
        Crypto,
        ANY,
        r#"hashlib.|hmac|Hmac|HMAC|encrypt|Encrypt|decrypt|Decrypt|Cipher|bcrypt|argon2|pbkdf2|PBKDF2
        "crypto/|crypto.create|crypto.subtle|javax.crypto|MessageDigest|SecureRandom|X509|x509.
        PrivateKey|private_key|privateKey|Security.Cryptography|openssl|OpenSSL|EVP_|rustls::|^md5(
        ^sha1(|SSLContext|tls.Config|InsecureSkipVerify|rejectUnauthorized|verify=False"#,
    ),
    (UnsafeCode, &[Rust, CSharp], "^unsafe {|^unsafe fn|^unsafe impl|^unsafe extern|DllImport"),
    (UnsafeCode, ANY, r#"unsafe.Pointer|unsafe.Slice|unsafe.String|import "C"|misc.Unsafe|ctypes."#),
    (
        UnsafeCode,
        NATIVE,
        "^memcpy(|^memmove(|^strcpy(|^strncpy(|^strcat(|^sprintf(|^gets(|^sscanf(|^alloca(|^malloc(
        ^realloc(|^free(|reinterpret_cast",
    ),
    (
        RawMarkup,
        ANY,
        "innerHTML|InnerHTML|outerHTML|insertAdjacentHTML|document.write(|v-html|bypassSecurityTrust
        mark_safe(|^Markup(|autoescape off|template.HTML(|.html_safe|Html.Raw(|th:utext|{@html",
    ),
    (FileAccess, &[Python, C, Cpp], "^open("),
    (
        FileAccess,
        ANY,
        "shutil.|os.remove(|os.unlink(|os.rename(|os.chmod(|os.makedirs(|tempfile.|.write_text(
        .read_text(|send_file(|sendFile(|readFile|writeFile|createReadStream|createWriteStream
        fs.unlink|fs.rm|os.Open|os.Create|os.Remove|os.Rename(|.ReadFile(|.WriteFile(|ServeFile(
        File::open|File::create|OpenOptions|fs::read|fs::write|fs::remove|fs::rename|FileInputStream
        FileOutputStream|^Files.|new File(|FileStream(|File.Read|File.Write|File.open|File.read
        FileUtils.|fopen(|file_get_contents(|file_put_contents(|move_uploaded_file(|rm -rf",
    ),
    (Network, NODE, "^fetch(|axios|XMLHttpRequest|new WebSocket|createServer(|http.request("),
    (Network, &[Shell, Dockerfile], "^curl |^wget "),
    (
        Network,
        ANY,
        "requests.get(|requests.post(|requests.Session|urlopen(|httpx.|aiohttp.|socket.socket(|^socket(
        http.Get(|http.Post(|http.NewRequest|http.Client|ListenAndServe|net.Dial|net.Listen|grpc.
        TcpStream|TcpListener|UdpSocket|reqwest::|hyper::|HttpClient|URLConnection|RestTemplate
        ServerSocket|SocketChannel|new Socket(|Net::HTTP|curl_exec(|curl_easy_|recvfrom(",
    ),
    (Concurrency, &[Go], "^go func|make(chan |^select {"),
    (
        Concurrency,
        ANY,
        "Mutex|mutex|RwLock|Semaphore|Condvar|Atomic|atomic.|std::atomic|WaitGroup|thread::spawn
        tokio::spawn|mpsc::|std::thread|pthread_|threading.|multiprocessing.|asyncio.gather|asyncio.Lock
        create_task(|ThreadPool|^synchronized|^volatile |ReentrantLock|ExecutorService|ConcurrentHashMap
        CompletableFuture|new Thread(|Thread.new|Interlocked.|Task.Run(|^lock (|CoroutineScope
        Promise.all|Promise.race|new Worker(",
    ),
    (
        Transaction,
        ANY,
        ".commit(|.Commit(|rollback|Rollback|ROLLBACK|Transactional|transaction.atomic|.transaction(
        .transaction do|$transaction(|beginTransaction|BeginTransaction|.BeginTx(|savepoint|FOR UPDATE
        select_for_update|.objects.create(|.bulk_create(|.insertOne(|.updateOne(|.updateMany(
        .deleteMany(|SaveChanges|fsync|.sync_all(",
    ),
    (Main, &[Rust], "^fn main("),
    (Main, &[Go], "^func main("),
    (Main, &[Kotlin], "^fun main("),
    (Main, NATIVE, "^int main("),
    (Main, &[Java, CSharp], "^static void main(|^static void Main(|^static int Main(|Task Main("),
    (Main, &[Python], r#"__name__ == "__main__"|__name__ == '__main__'"#),
    (Main, NODE, "require.main === module|import.meta.main|#!/usr/bin/env node"),
];
