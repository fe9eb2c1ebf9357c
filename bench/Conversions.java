import java.io.FileInputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.util.ArrowUtils;
import org.apache.spark.sql.vectorized.ArrowColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Prints the nanoseconds a row that Spark takes to convert the batches of an Arrow stream file into
 * UnsafeRows, and then to convert those back.
 */
class Conversions {
    static final long TRIAL_NANOSECONDS = 2_000_000_000L;
    static long bytesWritten; // keeps the JIT from dropping the work

    public static void main(String[] arguments) throws Exception {
        System.setProperty("arrow.enable_unsafe_memory_access", "true");
        System.setProperty("arrow.enable_null_check_for_get", "false");
        var allocator = new RootAllocator();
        var reader = new ArrowStreamReader(new FileInputStream(arguments[0]), allocator);
        var schema = reader.getVectorSchemaRoot().getSchema();
        var projection = UnsafeProjection.create(ArrowUtils.fromArrowSchema(schema));

        var batches = new ArrayList<ColumnarBatch>();
        var rows = new ArrayList<List<UnsafeRow>>();
        while (reader.loadNextBatch()) {
            var root = VectorSchemaRoot.create(schema, allocator);
            new VectorLoader(root)
                .load(new VectorUnloader(reader.getVectorSchemaRoot()).getRecordBatch());
            var columns = root.getFieldVectors().stream().map(ArrowColumnVector::new);
            var batch = new ColumnarBatch(columns.toArray(ColumnVector[]::new), root.getRowCount());
            var copies = new ArrayList<UnsafeRow>();
            batch.rowIterator().forEachRemaining(row -> copies.add(projection.apply(row).copy()));
            batches.add(batch);
            rows.add(copies);
        }

        var writer = ArrowWriter.create(VectorSchemaRoot.create(schema, allocator));
        double count = rows.stream().mapToInt(List::size).sum();
        System.out.println(best(() -> batches.forEach(b -> toRows(b, projection))) / count);
        System.out.println(best(() -> rows.forEach(r -> toArrow(r, writer))) / count);
    }

    static void toRows(ColumnarBatch batch, UnsafeProjection projection) {
        for (int i = 0; i < batch.numRows(); i++)
            bytesWritten += projection.apply(batch.getRow(i)).getSizeInBytes();
    }

    static void toArrow(List<UnsafeRow> rows, ArrowWriter writer) {
        writer.reset();
        for (UnsafeRow row : rows)
            writer.write(row);
        writer.finish();
    }

    static long best(Runnable pass) {
        long best = Long.MAX_VALUE;
        for (long end = System.nanoTime() + TRIAL_NANOSECONDS; System.nanoTime() < end;) {
            long start = System.nanoTime();
            pass.run();
            best = Math.min(best, System.nanoTime() - start);
        }
        return best;
    }
}
