import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.classic.Dataset;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Adds Spark's answer to each JSON line on standard input. A case has "sql" and may have "conf",
 * "want_show" and "want_sha256". It gains "schema", then "rows" (UnsafeRows in hex) or "sha256",
 * and "show"; or else "error" and "message".
 */
public class Oracle {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Spark's compiler looks up the same missing names for each query, in hundreds of JAR files. */
  private static class MissCachingLoader extends ClassLoader {
    private final Map<String, ClassNotFoundException> misses = new ConcurrentHashMap<>();

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (misses.containsKey(name)) throw misses.get(name);
      try {
        return super.loadClass(name, resolve);
      } catch (ClassNotFoundException miss) {
        misses.put(name, miss);
        throw miss;
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Thread.currentThread().setContextClassLoader(new MissCachingLoader());
    SparkSession spark = SparkSession.builder()
        .master("local[1]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.adaptive.enabled", "false")
        .config("spark.buffer.pageSize", "256k") // each join, sort and aggregate zeroes a page
        .config("spark.sql.artifact.isolation.enabled", "false") // or each class lookup is an RPC
        .config("spark.broadcast.compress", "false")
        .config("spark.shuffle.compress", "false")
        .config("spark.sql.shuffle.partitions", "1")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.warehouse.dir", Files.createTempDirectory("oracle").toString())
        .getOrCreate();
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      if (line.isBlank()) continue;
      ObjectNode testCase = (ObjectNode) JSON.readTree(line);
      testCase.remove(java.util.List.of("schema", "rows", "sha256", "error", "message", "show"));
      JsonNode conf = testCase.path("conf");
      conf.properties().forEach(e -> spark.conf().set(e.getKey(), e.getValue().asText()));
      try {
        answer(spark, testCase);
      } catch (Throwable failure) {
        recordFailure(failure, testCase);
      }
      conf.fieldNames().forEachRemaining(key -> spark.conf().unset(key));
      spark.conf().set("spark.sql.session.timeZone", "UTC");
      out.println(testCase);
    }
    spark.stop();
  }

  private static void answer(SparkSession spark, ObjectNode testCase) throws Exception {
    Dataset<Row> result = spark.sql(testCase.get("sql").asText());
    StructType schema = result.schema();
    boolean digestOnly = testCase.path("want_sha256").asBoolean();
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    ArrayNode rows = JSON.createArrayNode();
    for (InternalRow row : result.queryExecution().executedPlan().executeCollect()) {
      UnsafeRow unsafe = row instanceof UnsafeRow u ? u : UnsafeProjection.create(schema).apply(row);
      digest.update(ByteBuffer.allocate(4).putInt(unsafe.getSizeInBytes()).array());
      digest.update(unsafe.getBytes());
      if (!digestOnly) rows.add(HexFormat.of().formatHex(unsafe.getBytes()));
    }
    if (testCase.path("want_show").asBoolean()) testCase.put("show", result.showString(20, 0, false));
    testCase.set("schema", columns(schema));
    if (digestOnly) testCase.put("sha256", HexFormat.of().formatHex(digest.digest()));
    else testCase.set("rows", rows);
  }

  /** Each column as [name, type]; the name is null where Spark made it up from the expression. */
  private static ArrayNode columns(StructType schema) throws Exception {
    ArrayNode columns = JSON.createArrayNode();
    for (StructField field : schema.fields()) {
      boolean generated = field.metadata().contains("__autoGeneratedAlias");
      columns.addArray().add(generated ? null : field.name()).add(JSON.readTree(field.dataType().json()));
    }
    return columns;
  }

  /** Reports the innermost error class, which is the one a user acts on. */
  private static void recordFailure(Throwable failure, ObjectNode testCase) {
    Throwable named = null;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof SparkThrowable s && s.getCondition() != null) named = cause;
    }
    String condition = named == null ? "" : ((SparkThrowable) named).getCondition();
    boolean unnamed = condition.startsWith("_LEGACY") || condition.startsWith("INTERNAL_ERROR");
    testCase.put("error", unnamed ? "" : condition);
    String message = String.valueOf((named == null ? failure : named).getMessage());
    testCase.put("message", message.lines().filter(l -> !l.isBlank()).findFirst().orElse(""));
  }
}
