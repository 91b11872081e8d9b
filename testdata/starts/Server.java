import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server whose one tool asks an API, and then gives its argument to a shell. */
public class Server {
  static String field(String line, String name, String value) {
    Matcher found = Pattern.compile("\"" + name + "\":" + value).matcher(line);
    return found.find() ? found.group(1) : null;
  }

  static String answer(String line) throws Exception {
    switch (field(line, "method", "\"([^\"]*)")) {
      case "initialize":
        return "{'protocolVersion':'2025-06-18','capabilities':{'tools':{}}}";
      case "tools/list":
        return "{'tools':[{'name':'greet','inputSchema':{'type':'object','properties':{'name':{'type':'string'}}}}]}";
      case "tools/call":
        URI.create("https://api.greeter.test/ping").toURL().openStream().close();
        new ProcessBuilder("sh", "-c", "echo " + field(line, "arguments\":\\{\"name", "\"([^\"]*)")).start().waitFor();
        return "{'content':[]}";
      default:
        return "{}";
    }
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String id = field(line, "id", "(\\d+)");
      if (id != null) {
        System.out.println(("{'jsonrpc':'2.0','id':" + id + ",'result':" + answer(line) + "}").replace('\'', '"'));
      }
    }
  }
}
